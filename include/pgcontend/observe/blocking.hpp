// Who blocks whom, by the rule of pg_blocking_pids().
#pragma once

#include "pgcontend/lock/status.hpp"

#include <functional>
#include <span>
#include <vector>

namespace pgcontend::observe {

struct Blocker {
    std::uint32_t who = 0;
    bool holds = true; // Or else it awaits a conflicting mode, further ahead in the queue.

    auto operator<=>(const Blocker&) const = default;
};

struct Blocked {
    LockStatus request;
    std::vector<Blocker> blockers; // Sorted and distinct.
};

// One for each row that is not granted. A lock's rows are together, its holders first and then its
// waiters in the order of the queue. Blockers are slots, unless `name_of` gives many sessions one
// number, in which case even a long queue takes one pass.
std::vector<Blocked> find_blocked(std::span<const LockStatus> rows,
                                  const std::function<std::uint32_t(std::uint32_t)>& name_of = {});

}
