// Runs random programs on the kernel under hostile schedules. docs/correctness.md has the checks.
#pragma once

#include "pgcontend/config/conf_file.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace pgcontend {

// How the schedules fared with one path of one design, such as its fast path's overflow.
struct PathReach {
    std::uint64_t schedules = 0; // Those that ran the design.
    std::uint64_t reached = 0;   // Those of them that took the path.
    std::uint64_t due = 0;       // So many schedules all but surely reach the path, if any can.

    bool is_overdue() const { return reached == 0 && schedules >= due; }
};

// What the schedules met, which shows how much a pass is worth.
struct Reach {
    std::uint64_t schedules = 0;
    std::uint64_t accesses = 0;
    std::uint64_t switches = 0;
    std::uint64_t sleeps = 0;
    std::uint64_t fastpath_overflows = 0;
    std::uint64_t fastpath_transfers = 0;
    std::uint64_t fastpath_diversions = 0;
    std::uint64_t deadlocks = 0;
    std::uint64_t queue_reorders = 0;
    std::uint64_t refusals = 0;
    std::uint64_t timeouts = 0;
    std::uint64_t interrupts = 0;
    std::uint64_t full_lock_tables = 0;
    std::uint64_t evictions = 0;
    std::uint64_t full_pools = 0;
    std::uint64_t failed_reads = 0;
    std::uint64_t failed_writes = 0;
    std::uint64_t hot_pins = 0;
    std::uint64_t row_waits = 0;
    std::uint64_t moved_rows = 0;
    std::uint64_t multixacts = 0;
    std::uint64_t group_clears = 0;
    std::uint64_t shared_flushes = 0;                     // Commits that another's flush covered.
    std::map<std::string_view, std::uint64_t> rare_paths; // Those that designs declare.
    std::set<std::string> designs;
    std::map<std::string, PathReach> paths;

    std::uint64_t times_on(std::string_view rare_path) const {
        return rare_paths.contains(rare_path) ? rare_paths.at(rare_path) : 0;
    }
};

inline constexpr std::uint64_t fewest_schedules_to_pass = 1000;

// What it means that no schedule failed.
enum class Verdict : std::uint8_t {
    passed,
    too_short,       // Nothing: more schedules are needed.
    paths_unreached, // More would not help, so a part of the design goes unchecked.
};
Verdict judge(const Reach& reach);

struct Counterexample {
    std::uint64_t seed = 0;
    std::string what;
    std::string design;
    std::string sizes;
    std::vector<std::string> trace;
};

struct Exploration {
    Reach reach;
    std::optional<Counterexample> failure; // The first, which ends the exploration.
};

// The seed and `given` decide everything about a schedule, the design too unless `given` names one.
// Throws an InputError for bad settings.
Exploration explore(const std::vector<Assignment>& given, std::uint64_t first_seed,
                    std::uint64_t seeds);

// What the backends do in one schedule, whether it passes or not.
std::vector<std::string> trace_of(const std::vector<Assignment>& given, std::uint64_t seed);

// Its last lines.
std::string render_trace(const std::vector<std::string>& trace, std::size_t most_lines = SIZE_MAX);
// With the command that replays it.
std::string render_text(const Counterexample& failure, const std::vector<Assignment>& given,
                        bool whole_trace);
// With the verdict.
std::string render_text(const Reach& met, double cpu_seconds);

}
