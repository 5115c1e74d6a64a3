// Who may be in a migration's way, and how likely it is to get past them.
#pragma once

#include "plan.hpp"

namespace pgcontend::rehearse {

struct Obstacle {
    std::string name;        // Of its session.
    std::string description; // "a reader of orders for 30s".
    std::vector<Step> locks;
    Duration time{};
    Duration start{};
    bool yields = false;
    bool makes_a_queue = true; // The migration waits for it with a request that stops others.
};

// The sessions that the user named, which begin just ahead of the migration. Call it before the
// migration is planned, since it may add relations to the stage.
std::vector<Obstacle> named_obstacles(Stage& stage, const std::vector<LongSession>& sessions,
                                      unsigned release);

// The traffic's longest transaction on each table, as it would be if it began just ahead of the
// statement that must wait for it. `usual` says when that is.
std::vector<Obstacle> longest_transactions(const Migration& migration, const Timeline& usual);

Migration with_obstacles(Migration migration, const std::vector<Obstacle>& obstacles);

// A rare query may happen to miss the migration. This adds a client that asks all the time for the
// locks of each query that could wait for it. Nothing if there is none, or `seen` had such a wait.
std::optional<Migration> with_rare_queries(Migration migration, const Timeline& seen);

// The share of arrivals that get through, over the traffic's luck and all moments of the obstacles'
// lives. `timeout` is the migration's shortest.
double chance_of_getting_through(const Settings& settings, const Migration& migration,
                                 const std::vector<Obstacle>& obstacles, Duration timeout);

}
