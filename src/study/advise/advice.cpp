// What follows from an Advice's figures.
#include "observed.hpp"

#include <algorithm>
#include <array>

namespace pgcontend {
namespace {

// Indexed by Cause.
constexpr std::array cause_keys{"none",      "unknown",    "lock_table",    "lock_manager",
                                "malloc",    "file_opens", "buffer_misses", "lock_conflicts",
                                "hot_pages", "cpu",        "row_locks",     "commit"};

}

bool Advice::is_confident() const {
    return cannot_predict.empty() && !is_in_doubt() && agrees() && knows_work &&
           !lock_table.leaks && !turns_on_flush_time();
}

bool Advice::turns_on_flush_time() const {
    return capacity_by_flush_time &&
           (*capacity_by_flush_time)[0] >= least_gain * (*capacity_by_flush_time)[1];
}

std::optional<std::uint32_t> Advice::max_locks_for_fast_path() const {
    if (!sizing.smallest || sees_too_little()) return std::nullopt;
    return std::max(*sizing.smallest, asked.max_locks_per_transaction);
}

bool Advice::keeps_up() const {
    return cannot_predict.empty() && rate > 0 && headroom >= least_gain &&
           !advising::runs_out_of_locks(now);
}

bool Advice::agrees() const {
    return std::ranges::all_of(comparisons, &Comparison::agrees);
}

std::string Advice::bottleneck() const {
    // An all-clear speaks of the whole server, so it needs all of the traffic.
    if (keeps_up() || limit.front() == Cause::none) return is_in_doubt() ? "unknown" : "none";
    std::string name;
    for (const Cause cause : limit)
        name +=
            (name.empty() ? "" : "+") + std::string(cause_keys[static_cast<std::size_t>(cause)]);
    return name;
}

}
