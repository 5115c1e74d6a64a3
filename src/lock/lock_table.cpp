#include "pgcontend/lock/lock_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

auto has_tag(const LockTag& tag) {
    return [&tag](const Lock& lock) { return lock.tag.get() == tag; };
}

auto joins(const Lock& lock, Slot slot) {
    return [&lock, slot](const ProcLock& proclock) {
        return proclock.lock.get() == &lock && proclock.slot.get() == slot;
    };
}

// A mode is awaited while it has more requests than grants.
void settle_awaited(Lock& lock, LockMode mode) {
    if (lock.granted.get().of(mode) == lock.requested.get().of(mode))
        lock.awaited_modes.edit().remove(mode);
}

}

LockTable::LockTable(Layout& layout, const Settings& settings, std::uint32_t backends)
    : LockTable(layout, settings, backends, LockTableBudget(settings)) {}

LockTable::LockTable(Layout& layout, const Settings& settings, std::uint32_t backends,
                     const LockTableBudget& budget)
    : segment_(layout.memory()),
      partition_locks_(layout, "lock_table", "the LWLock of lock partition {}",
                       settings.lock_partitions, backends, "LWLock:LockManager"_wait),
      waits_(layout.take<LockWait>("backend_slots", backends,
                                   {"the backends' records of the lock that they await"})),
      backend_lists_(layout.take_rows<ProcLockList>("backend_slots", backends,
                                                    partition_locks_.size(),
                                                    {"the backends' lists of their PROCLOCKs"})),
      spare_(layout, "lock_table", budget.spare_bytes, budget.growth_bytes),
      locks_(layout, "lock_table",
             {budget.preallocated_locks, partition_locks_.size(), budget.lock_bytes, spare_.grows(),
              "the LOCK table"},
             spare_),
      proclocks_(layout, "lock_table",
                 {2 * budget.preallocated_locks, partition_locks_.size(), budget.proclock_bytes,
                  spare_.grows(), "the PROCLOCK table"},
                 spare_) {}

// The lock's hash, with the address of the backend's PGPROC mixed in above the partition number.
std::uint32_t LockTable::proclock_hash(std::uint32_t lock_hash, Slot slot) const {
    constexpr std::uint32_t pgproc_bytes = 832;
    const std::uint32_t partitions = partition_locks_.size();
    const std::uint32_t address = slot * pgproc_bytes;
    if (std::has_single_bit(partitions)) [[likely]]
        return lock_hash ^ (address * partitions);
    const std::uint32_t above = ((lock_hash / partitions) ^ address) % (UINT32_MAX / partitions);
    return above * partitions + lock_hash % partitions;
}

ProcLock* LockTable::request(Waiter& waiter, const HashedTag& tag, Slot owner, LockMode mode) {
    charge(Work::routine);
    const std::uint32_t own_hash = proclock_hash(tag.hash, owner);
    proclocks_.prefetch_bucket(own_hash);
    const auto [lock, lock_is_new] = locks_.find_or_insert(waiter, tag.hash, has_tag(tag.tag));
    if (lock == nullptr) return nullptr;
    if (lock_is_new) {
        // The lists were empty when the record was freed.
        lock->tag.set(tag.tag);
        lock->granted_modes.set({});
        lock->awaited_modes.set({});
        lock->requested.set({});
        lock->granted.set({});
    }

    const auto [proclock, is_new] =
        proclocks_.find_or_insert(waiter, own_hash, joins(*lock, owner));
    if (proclock == nullptr) {
        if (lock_is_new) locks_.erase(waiter, tag.hash, has_tag(tag.tag));
        return nullptr;
    }
    if (is_new) {
        proclock->lock.set(lock);
        proclock->slot.set(owner);
        proclock->held.set({});
        proclock->releasing.set({});
        lock->proclocks.push_back(*proclock);
        backend_lists_[owner][partition_locks_.partition_of(tag.hash)].push_back(*proclock);
    }

    ensure(!proclock->held.get().has(mode), "a lock was requested in a mode that is already held");
    lock->requested.edit().add(mode);
    return proclock;
}

// A backend never conflicts with itself.
bool LockTable::conflicts_with_holders(const ProcLock& proclock, LockMode mode) {
    const Lock& lock = *proclock.lock.get();
    ModeSet others = lock.granted_modes.get();
    if (!others.conflicts_with(mode)) return false;
    for (const LockMode own : proclock.held.get())
        if (lock.granted.get().of(own) == 1) others.remove(own);
    return others.conflicts_with(mode);
}

void LockTable::grant(ProcLock& proclock, LockMode mode) {
    Lock& lock = *proclock.lock.get();
    lock.granted.edit().add(mode);
    lock.granted_modes.edit().add(mode);
    settle_awaited(lock, mode);
    proclock.held.edit().add(mode);
}

void LockTable::cancel_request(Waiter& waiter, ProcLock& proclock, LockMode mode) {
    proclock.lock.get()->requested.edit().remove(mode);
    clean_up(waiter, proclock, false);
}

bool LockTable::adopt(Waiter& waiter, const HashedTag& tag, Slot owner, LockMode mode) {
    ProcLock* const proclock = request(waiter, tag, owner, mode);
    if (proclock != nullptr) grant(*proclock, mode);
    return proclock != nullptr;
}

void LockTable::release(Waiter& waiter, ProcLock& proclock, ModeSet modes) {
    charge(Work::routine);
    Lock& lock = *proclock.lock.get();
    bool may_unblock = false;
    for (const LockMode mode : modes) {
        ensure(proclock.held.get().has(mode), "a lock was released that is not held");
        proclock.held.edit().remove(mode);
        lock.requested.edit().remove(mode);
        Tally& granted = lock.granted.edit();
        granted.remove(mode);
        if (granted.of(mode) == 0) lock.granted_modes.edit().remove(mode);
        may_unblock |= lock.awaited_modes.get().conflicts_with(mode);
    }
    clean_up(waiter, proclock, may_unblock);
}

void LockTable::refind_and_release(Waiter& waiter, const HashedTag& tag, LockMode mode) {
    const LWLockGuard partition = hold_partition(waiter, tag.hash);
    const Lock* const lock = locks_.find(tag.hash, has_tag(tag.tag));
    ProcLock* const proclock =
        lock != nullptr
            ? proclocks_.find(proclock_hash(tag.hash, waiter.slot()), joins(*lock, waiter.slot()))
            : nullptr;
    ensure(proclock != nullptr, "a lock is neither on the fast path nor in the main table");
    release(waiter, *proclock, {mode});
}

// ProcLockWakeup. The grant is recorded here, so the waiter wakes as the owner.
void LockTable::grant_waiters(Waiter& waiter, Lock& lock) {
    ModeSet ahead;
    for (LockWait& wait : lock.queue) {
        const LockMode mode = wait.mode.get();
        ProcLock& proclock = *wait.proclock.get();
        if (ahead.conflicts_with(mode) || conflicts_with_holders(proclock, mode)) {
            ahead.add(mode);
            continue;
        }
        grant(proclock, mode);
        lock.queue.erase(wait);
        wait.proclock.set(nullptr);
        wait.status.store(LockWait::Status::not_waiting, releasing);
        waiter.wake(slot_of(wait));
    }
}

// RemoveFromWaitQueue. Those behind may have been waiting only for this request.
void LockTable::withdraw(Waiter& waiter) {
    LockWait& wait = waits_[waiter.slot()];
    ProcLock& proclock = *wait.proclock.get();
    Lock& lock = *proclock.lock.get();
    lock.queue.erase(wait);
    lock.requested.edit().remove(wait.mode.get());
    settle_awaited(lock, wait.mode.get());
    wait.proclock.set(nullptr);
    wait.status.store(LockWait::Status::not_waiting, relaxed);
    clean_up(waiter, proclock, true);
}

// CleanUpLock. The hash is not kept, so it is computed again under the LWLock.
void LockTable::clean_up(Waiter& waiter, ProcLock& proclock, bool may_unblock) {
    Lock& lock = *proclock.lock.get();
    charge(Work::hash);
    const HashedTag tag(lock.tag.get());
    locks_.prefetch_bucket(tag.hash);
    if (proclock.held.get().empty()) {
        const Slot owner = proclock.slot.get();
        lock.proclocks.erase(proclock);
        backend_lists_[owner][partition_locks_.partition_of(tag.hash)].erase(proclock);
        proclocks_.erase(waiter, proclock_hash(tag.hash, owner), joins(lock, owner));
    }
    if (lock.requested.get().total == 0)
        locks_.erase(waiter, tag.hash, has_tag(tag.tag));
    else if (may_unblock)
        grant_waiters(waiter, lock);
}

}
