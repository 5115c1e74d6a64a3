#pragma once

#include "pgcontend/config/settings.hpp"

namespace pgcontend {

// How many relation files a backend may keep open.
struct DescriptorLimit {
    // If the operating system sets no lower limit.
    static DescriptorLimit of(const Settings& settings);
    // As set_max_safe_fds does: the soft RLIMIT_NOFILE is obeyed, not raised. Throws
    // std::runtime_error if it leaves too few.
    static DescriptorLimit of_this_process(const Settings& settings);

    std::uint32_t open_files = 0;
    bool is_cut_by_ulimit = false;
};

}
