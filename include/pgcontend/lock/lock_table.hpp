#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/lock/counters.hpp"
#include "pgcontend/lock/records.hpp"
#include "pgcontend/lock/request.hpp"
#include "pgcontend/lock/status.hpp"
#include "pgcontend/shmem/hash_table.hpp"
#include "pgcontend/shmem/partition_locks.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// How PostgreSQL sizes the table (LockManagerShmemSize). It budgets for N locks and 2N proclocks
// and preallocates half. The rest is spare memory, which either table may grow into.
// Release 19 preallocates all and has none to spare.
struct LockTableBudget {
    explicit LockTableBudget(const Settings& settings);

    std::size_t preallocated_locks; // And twice as many proclocks.
    std::size_t lock_bytes;
    std::size_t proclock_bytes;
    std::size_t spare_bytes = 0;
    std::size_t growth_bytes = 0; // Beyond the budget, and taken only when needed.
};

// The main lock table: LOCKs, PROCLOCKs and wait queues. Whatever is not marked otherwise expects
// the LWLock of the lock's partition to be held exclusively.
class LockTable {
public:
    LockTable(Layout& layout, const Settings& settings, std::uint32_t backends);

    const PartitionLocks& partition_locks() const { return partition_locks_; }
    LWLockGuard hold_partition(Waiter& waiter, std::uint32_t hash,
                               CallSite site = CallSite::current()) const {
        return partition_locks_.hold(waiter, partition_locks_.partition_of(hash),
                                     LWLockMode::exclusive, site);
    }

    // Counts a request by `owner`, creating the records that it needs (SetupLockInTable). The
    // request must then be granted, queued or cancelled. Null: out of shared memory.
    ProcLock* request(Waiter& waiter, const HashedTag& tag, Slot owner, LockMode mode);
    static bool conflicts_with_holders(const ProcLock& proclock, LockMode mode);
    static void grant(ProcLock& proclock, LockMode mode);
    void cancel_request(Waiter& waiter, ProcLock& proclock, LockMode mode);

    // Enters, as held by `owner`, a lock that it so far held elsewhere. False: no memory.
    bool adopt(Waiter& waiter, const HashedTag& tag, Slot owner, LockMode mode);

    // Hands the lock on to those that it now admits, and deletes the records that fall idle.
    void release(Waiter& waiter, ProcLock& proclock, ModeSet modes);
    // For a lock that another backend entered on this one's behalf. Takes the LWLock itself.
    void refind_and_release(Waiter& waiter, const HashedTag& tag, LockMode mode);

    // Grants each waiter that conflicts neither with the holders nor with a waiter ahead of it.
    void grant_waiters(Waiter& waiter, Lock& lock);
    // Takes this backend out of the queue that it is in.
    void withdraw(Waiter& waiter);

    // These need no LWLock.
    LockWait& wait_of(Slot slot) const { return waits_[slot]; }
    Slot slot_of(const LockWait& wait) const { return static_cast<Slot>(&wait - waits_.data()); }
    std::span<ProcLockList> proclocks_of(Slot slot) const { return backend_lists_[slot]; }
    std::uint32_t backends() const { return static_cast<std::uint32_t>(waits_.size()); }

    // For checks, while no partition is locked: the invariants of src/lock/README.md.
    bool is_consistent() const;

    // For monitoring, so under no lock.
    LockTableFill fill() const;
    std::size_t grown_bytes() const { return spare_.grown_bytes(); }
    // The locks that have waiters: for each its holders, and then its queue.
    std::vector<LockStatus> contested() const;
    void list(std::vector<LockStatus>& rows) const;

private:
    LockTable(Layout& layout, const Settings& settings, std::uint32_t backends,
              const LockTableBudget& budget);

    std::uint32_t proclock_hash(std::uint32_t lock_hash, Slot slot) const;
    void clean_up(Waiter& waiter, ProcLock& proclock, bool may_unblock);

    std::span<const std::byte> segment_;
    PartitionLocks partition_locks_;
    std::span<LockWait> waits_;
    Rows<ProcLockList> backend_lists_; // By backend, then partition.
    Arena spare_;
    HashTable<Lock> locks_;
    HashTable<ProcLock> proclocks_;
};

}
