// Locks that are taken before a schedule begins, to bring a table to the edge. The programs then
// cross that edge in a few steps, whatever the table's size.
#pragma once

#include "pgcontend/lock/lock_manager.hpp"
#include "schema.hpp"

namespace pgcontend::exploring {

// Takes all but a few entries of the lock table, or else enough to make it grow.
void crowd_lock_table(LockManager& locks, Random& random);

inline constexpr LockMode ballast_mode = LockMode::access_share;

// Takes session locks on up to `most` of the schema's bystanders, and returns those that it leaves
// held. It stops a few short of a full fast path, which it knows only by its overflows, so it suits
// any design and any hash. `counters` are the backend's, and are left at zero.
std::vector<LockTag> crowd_fast_path(LockManager& locks, LockCounters& counters,
                                     const Schema& schema, std::uint32_t most, Random& random);

// Releases one of them, which leaves a gap in the fast path.
void shed_one(LockManager& locks, std::vector<LockTag>& held, Random& random);

}
