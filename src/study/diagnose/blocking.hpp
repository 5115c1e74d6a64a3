// Who blocked whom, from what pg_blocking_pids() said.
#pragma once

#include "measures.hpp"
#include "pgcontend/study/advise.hpp"

namespace pgcontend::diagnosis {

// One session, or several that wait alike and block nobody.
struct Blocked {
    std::vector<Pid> pids;
    Activity session; // The first. Only its pid is known if pg_stat_activity did not have it.
    std::vector<Blocked> blocks = {};

    std::size_t sessions_behind() const;
};

struct BlockingTree {
    Blocked root;
    Duration at{};           // When it was seen like this.
    Duration held{};         // How long the root had run, or idled, without waiting itself.
    Duration longest_wait{}; // Among those behind it.
    bool is_current = false; // It still stood when the watch ended.
    bool stops_the_server = false;
    // Its sessions wait long, but by design, as a concurrent index build and a spare leader do, and
    // the rest of the traffic goes on.
    bool is_aside = false;

    Duration blocked_for() const { return std::min(held, longest_wait); }
};

// The few that cost most, the worst first.
std::vector<BlockingTree> find_blocking(const Recording& recording, const Measures& measures);

// As if the sessions that wait in those trees that are aside were not there.
Recording without_asides(Recording recording, const std::vector<BlockingTree>& trees);

// For a tree that stops the server, the gentlest first.
std::vector<Remedy> remedies_for(const Recording& recording, const BlockingTree& tree);

}
