#pragma once

#include "pgcontend/config/settings.hpp"
#include "waits.hpp"

namespace pgcontend::diagnosis {

// The main lock table, at the fullest look.
struct LockTableUse {
    bool was_seen = false;
    std::uint64_t holds = 0;
    // Of the size that max_locks_per_transaction promises. Up to 18 it can borrow a little more.
    double share_of_nominal = 0;
    // The holds at which "out of shared memory" would come. Only worked out if that is near.
    std::optional<std::uint64_t> room;
    Pid largest_holder = 0;
    std::uint32_t largest_holds = 0;

    bool is_nearly_full() const;
    bool is_about_to_fail() const;
    // The max_locks_per_transaction that these locks would fill at most half of.
    std::uint32_t cure(const Settings& settings) const;
};

LockTableUse find_lock_table_use(const Recording& recording, const Settings& settings);

}
