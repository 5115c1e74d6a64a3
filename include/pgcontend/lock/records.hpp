// The records of the main lock table. Every field is under the LWLock of the lock's partition,
// unless it says otherwise. src/lock/README.md has the invariants.
#pragma once

#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/lwlock/waiter.hpp"
#include "pgcontend/shmem/list.hpp"
#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

struct Lock;

// One backend's interest in one lock, held or awaited (PROCLOCK).
struct ProcLock {
    Link<Lock> lock;
    Shared<Slot> slot;
    Shared<ModeSet> held;
    Shared<ModeSet> releasing;  // The owner's alone, so under no lock.
    std::uint64_t group_leader; // Only for the footprint: there are no parallel workers.
    ListNode<ProcLock> in_lock;
    ListNode<ProcLock> in_backend;
};
static_assert(sizeof(ProcLock) == 56);

// A backend's ProcLocks in one partition.
using ProcLockList = List<ProcLock, &ProcLock::in_backend>;

// This layer's part of a backend's slot: what it waits for.
struct alignas(cache_line_bytes) LockWait {
    enum class Status : std::uint8_t { not_waiting, waiting };

    ListNode<LockWait> in_queue;
    Link<ProcLock> proclock; // Null unless it is in a queue.
    Shared<LockMode> mode;
    Shared<ModeSet> held;  // On the same lock, when the wait began.
    Atomic<Status> status; // The waiter reads it without the LWLock.
};

// Requests, or grants, counted by mode.
struct Tally {
    std::array<std::uint32_t, all_lock_modes.size()> by_mode;
    std::uint32_t total;

    std::uint32_t of(LockMode mode) const { return by_mode[number(mode) - 1]; }
    void add(LockMode mode) {
        ++by_mode[number(mode) - 1];
        ++total;
    }
    void remove(LockMode mode) {
        --by_mode[number(mode) - 1];
        --total;
    }
    bool operator==(const Tally&) const = default;
};

// Something that is locked or awaited (LOCK).
struct Lock {
    Shared<LockTag> tag;
    std::uint32_t queue_length; // Only for the footprint.
    Shared<ModeSet> granted_modes;
    Shared<ModeSet> awaited_modes;
    List<ProcLock, &ProcLock::in_lock> proclocks;
    List<LockWait, &LockWait::in_queue> queue;
    Shared<Tally> requested; // Grants included.
    Shared<Tally> granted;
};
static_assert(sizeof(Lock) == 128);

}
