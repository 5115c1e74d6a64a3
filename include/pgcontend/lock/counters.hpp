#pragma once

#include <cstdint>

namespace pgcontend {

// How much of the main lock table is in use.
struct LockTableFill {
    std::uint64_t locks = 0;
    std::uint64_t proclocks = 0;
    double share = 0; // At 1, the next lock is "out of shared memory".
};

// What the lock manager costs in shared memory, in bytes.
struct LockMemory {
    std::uint64_t lock = 0;
    std::uint64_t proclock = 0;
    // For each of MaxBackends, when all are connected.
    std::uint64_t backend_slot = 0;
    std::uint64_t backend_fastpath = 0;
    std::uint64_t backend_lock_table = 0;
    std::uint64_t grown = 0; // Taken so far by a growing table, beyond its budget.
};

struct LockCounters {
    std::uint64_t requests = 0;
    std::uint64_t local_hits = 0; // Already held in that mode, so nothing shared was touched.
    std::uint64_t fastpath_hits = 0;
    std::uint64_t fastpath_overflows = 0; // Eligible, but there was no free slot.
    std::uint64_t fastpath_diverted = 0;  // Eligible, but a strong counter was raised.
    std::uint64_t fastpath_transfers = 0; // Moved to the main table by this backend.
    std::uint64_t deadlock_checks = 0;
    std::uint64_t queue_reorders = 0; // Checks that undid a deadlock without a victim.

    std::uint64_t peak_held = 0;
    LockTableFill peak_fill; // Sampled: see LockManager::release_all.
};

}
