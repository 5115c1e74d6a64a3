// What follows from an Advice's figures.
#include "observed.hpp"

#include <algorithm>
#include <array>

namespace pgcontend {
namespace {

// Indexed by Cause.
constexpr std::array cause_keys{"none",      "unknown",    "lock_table",    "lock_manager",
                                "malloc",    "file_opens", "buffer_misses", "lock_conflicts",
                                "hot_pages", "cpu"};

}

bool Advice::keeps_up() const {
    return rate > 0 && headroom >= least_gain && !advising::runs_out_of_locks(now);
}

bool Advice::agrees() const {
    return std::ranges::all_of(comparisons, &Comparison::agrees);
}

std::string Advice::bottleneck() const {
    if (keeps_up()) return "none";
    std::string name;
    for (const Cause cause : limit)
        name +=
            (name.empty() ? "" : "+") + std::string(cause_keys[static_cast<std::size_t>(cause)]);
    return name;
}

}
