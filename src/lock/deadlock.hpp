#pragma once

#include "pgcontend/lock/lock_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

enum class DeadlockVerdict : std::uint8_t {
    none,
    reordered, // There was a cycle, and a new order of the queues broke it.
    deadlock,  // The caller is the victim.
};

// Looks for a cycle of waits through this backend, which is in a queue. Expects every partition's
// LWLock held.
DeadlockVerdict check_for_deadlock(LockTable& table, Waiter& waiter);

}
