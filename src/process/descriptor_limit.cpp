#include "pgcontend/process/descriptor_limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include <sys/resource.h>

namespace pgcontend {
namespace {

constexpr std::uint32_t reserved_descriptors = 10; // PostgreSQL's NUM_RESERVED_FDS,
constexpr std::uint32_t fewest_open_files = 48;    // and FD_MINFREE.

std::uint32_t open_descriptors() {
    const auto listed = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    return static_cast<std::uint32_t>(listed - 1); // The listing has one itself.
}

}

DescriptorLimit DescriptorLimit::of(const Settings& settings) {
    return {settings.max_files_per_process - reserved_descriptors};
}

DescriptorLimit DescriptorLimit::of_this_process(const Settings& settings) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const std::uint32_t in_use = open_descriptors();
    const auto allowed = static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
    const std::int64_t usable = allowed - in_use - reserved_descriptors;
    const std::int64_t wanted =
        std::int64_t{of(settings).open_files} - (settings.release <= 15 ? in_use : 0);
    if (std::min(usable, wanted) < fewest_open_files)
        throw std::runtime_error(fmt::format(
            "insufficient file descriptors available to start a backend; raise {} to at least {}",
            usable < wanted ? "ulimit -n" : "max_files_per_process",
            fewest_open_files + reserved_descriptors + in_use));
    return {static_cast<std::uint32_t>(std::min(usable, wanted)), usable < wanted};
}

}
