#include "pgcontend/process/descriptor_limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include <sys/resource.h>

namespace pgcontend {
namespace {

constexpr std::uint32_t reserved_descriptors = 10; // PostgreSQL's NUM_RESERVED_FDS,
constexpr std::uint32_t fewest_open_files = 48;    // and FD_MINFREE.

// Up to 17, what the postmaster has open counts against max_files_per_process. These are the
// numbers that servers with one socket log as already_open.
std::uint32_t postmasters_descriptors(unsigned release) {
    if (release >= 18) return 0;
    return release >= 16 ? 6 : 5;
}

std::uint32_t open_descriptors() {
    const auto listed = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    return static_cast<std::uint32_t>(listed - 1); // The listing has one itself.
}

}

DescriptorLimit DescriptorLimit::of(const Settings& settings) {
    return {settings.max_files_per_process - postmasters_descriptors(settings.release) -
            reserved_descriptors};
}

DescriptorLimit DescriptorLimit::of_this_process(const Settings& settings) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const std::uint32_t in_use = open_descriptors();
    const auto allowed = static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
    const std::int64_t usable = allowed - in_use - reserved_descriptors;
    const std::int64_t wanted = of(settings).open_files;
    if (usable < fewest_open_files)
        throw std::runtime_error(fmt::format("insufficient file descriptors available to start a "
                                             "backend; raise ulimit -n to at least {}",
                                             fewest_open_files + reserved_descriptors + in_use));
    return {static_cast<std::uint32_t>(std::min(usable, wanted)), usable < wanted};
}

}
