// How much of a real server's traffic a workload stands for. It travels with the workload into
// every result, so that no command can be sure of what was never seen.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pgcontend {

// Something that the real traffic has and the workload lacks.
struct Gap {
    enum class Kind : std::uint8_t {
        // Whole statements are absent, and Coverage's shares say how much that is.
        left_out,   // The server would not plan them.
        unreadable, // The role may not read their rows of pg_stat_statements.
        beyond_top, // --top cut them off.
        // What is there is not as it runs on the server.
        only_planned,
        upper_bound,
        waiting, // Sessions in pg_locks waited for a lock that no step takes.
        parallel_workers,
        no_counts, // track_counts is off, so no page access was seen.
        no_boundaries,
        no_times,
        writes, // Which rows they lock.
        unknown,
    };

    Kind kind = Kind::unknown;
    std::string what; // For people, in a clause: "3 statements could not be planned".

    bool operator==(const Gap&) const = default;
};

struct Coverage {
    // Below this share of the calls or the time, the absent statements could be the cause.
    static constexpr double nearly_all = 0.99;
    // Below this share, the workload is not the server's, and nothing is predicted from it.
    static constexpr double most = 0.5;

    // The shares of the source's calls and of its time that the workload has. Nothing where the
    // source does not say.
    std::optional<double> calls;
    std::optional<double> time;
    std::vector<Gap> missing;

    bool has(Gap::Kind kind) const;
    // The smaller of the two shares; 1 if neither is known.
    double share() const;
    // Whether what is missing could change an answer.
    bool is_in_doubt() const;

    bool operator==(const Coverage&) const = default;
};

// "Coverage: 87% of the calls and 60% of the time. Missing: ...", in one line.
std::string summary(const Coverage& coverage);

}
