#include "pgcontend/lock/main_path.hpp"

#include "deadlock.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

static_assert(
    [] {
        for (unsigned byte = 0; byte <= UINT8_MAX; ++byte)
            if (const std::string_view type = name(static_cast<LockTagType>(byte));
                !type.empty() && find_wait_event("Lock", type) == WaitEvent::none)
                return false;
        return true;
    }(),
    "each type of lock needs a wait event of its name");

MainPath::MainPath(LockTable& table, Waiter& waiter, const Settings& settings,
                   LockCounters& counters)
    : table_(table), waiter_(waiter),
      counters_(counters), timeouts_{settings.deadlock_timeout, settings.lock_timeout},
      nowait_may_jump_queue_(settings.release >= 17) {}

MainPath::Outcome MainPath::acquire(const HashedTag& tag, LockMode mode, bool nowait) {
    ProcLock* proclock = nullptr;
    {
        const LWLockGuard partition = table_.hold_partition(waiter_, tag.hash);
        proclock = table_.request(waiter_, tag, waiter_.slot(), mode);
        if (proclock == nullptr) return {LockResult::out_of_shared_memory};

        // Waiters count as much as holders, so one waiting AccessExclusive stops every reader.
        Place place{Place::Kind::grant};
        if (proclock->lock.get()->awaited_modes.get().conflicts_with(mode) ||
            LockTable::conflicts_with_holders(*proclock, mode)) [[unlikely]]
            place = !nowait || nowait_may_jump_queue_ ? find_place(*proclock, mode)
                                                      : Place{Place::Kind::queue};

        if (place.kind == Place::Kind::grant) {
            LockTable::grant(*proclock, mode);
            return {LockResult::granted, proclock};
        }
        if (nowait || place.kind == Place::Kind::deadlock) {
            table_.cancel_request(waiter_, *proclock, mode);
            return {nowait ? LockResult::not_available : LockResult::deadlock};
        }
        enqueue(*proclock, mode, place.before);
    }
    return await_grant(tag, *proclock);
}

// JoinWaitQueue. To queue behind a waiter that waits for us would be a deadlock, so go before it.
MainPath::Place MainPath::find_place(const ProcLock& proclock, LockMode mode) {
    const ModeSet held = proclock.held.get();
    if (held.empty()) return {Place::Kind::queue};

    ModeSet ahead;
    for (LockWait& other : proclock.lock.get()->queue) {
        if (!held.conflicts_with(other.mode.get())) {
            ahead.add(other.mode.get());
            continue;
        }
        if (other.held.get().conflicts_with(mode)) return {Place::Kind::deadlock};
        if (ahead.conflicts_with(mode) || LockTable::conflicts_with_holders(proclock, mode))
            return {Place::Kind::queue, &other};
        return {Place::Kind::grant};
    }
    return {Place::Kind::queue};
}

void MainPath::enqueue(ProcLock& proclock, LockMode mode, LockWait* before) {
    Lock& lock = *proclock.lock.get();
    LockWait& wait = table_.wait_of(waiter_.slot());
    lock.queue.insert_before(before, wait);
    lock.awaited_modes.edit().add(mode);
    wait.proclock.set(&proclock);
    wait.mode.set(mode);
    wait.held.set(proclock.held.get());
    wait.status.store(LockWait::Status::waiting, relaxed);
}

// ProcSleep. The deadlock check runs once: a cycle that closes later is for its closer to find.
MainPath::Outcome MainPath::await_grant(const HashedTag& tag, ProcLock& proclock) {
    const TimedWait wait(waiter_, find_wait_event("Lock", name(tag.tag.type)));
    Instant check_at = wait.start() + timeouts_.deadlock;
    const Instant give_up_at =
        std::min(timeouts_.lock == Duration::zero() ? never : wait.start() + timeouts_.lock,
                 timeouts_.until);

    while (is_waiting()) {
        const bool interrupted = waiter_.is_interrupted();
        const Instant time = now();
        if (!interrupted && time >= check_at && check_at <= give_up_at) {
            check_at = never;
            if (is_deadlock_victim()) return {LockResult::deadlock};
        } else if (interrupted || time >= give_up_at) {
            const LWLockGuard partition = table_.hold_partition(waiter_, tag.hash);
            const bool granted_meanwhile = !is_waiting();
            if (!granted_meanwhile) table_.withdraw(waiter_);
            return {interrupted ? LockResult::interrupted : LockResult::timed_out,
                    granted_meanwhile ? &proclock : nullptr};
        } else {
            waiter_.wait(std::min(check_at, give_up_at));
        }
    }
    return {LockResult::granted, &proclock};
}

bool MainPath::is_waiting() const {
    return table_.wait_of(waiter_.slot()).status.load(acquiring) == LockWait::Status::waiting;
}

// CheckDeadLock. Stops the whole table, taking the LWLocks in ascending order.
bool MainPath::is_deadlock_victim() {
    const PartitionLocks& partitions = table_.partition_locks();
    for (std::uint32_t partition = 0; partition < partitions.size(); ++partition)
        partitions.acquire(waiter_, partition, LWLockMode::exclusive);

    ++counters_.deadlock_checks;
    const DeadlockVerdict verdict =
        is_waiting() ? check_for_deadlock(table_, waiter_) : DeadlockVerdict::none;
    if (verdict == DeadlockVerdict::deadlock) table_.withdraw(waiter_);
    if (verdict == DeadlockVerdict::reordered) ++counters_.queue_reorders;

    for (std::uint32_t partition = partitions.size(); partition-- > 0;)
        partitions.release(waiter_, partition, LWLockMode::exclusive);
    return verdict == DeadlockVerdict::deadlock;
}

void MainPath::release(ProcLock& proclock, std::uint32_t hash, LockMode mode) {
    const LWLockGuard partition = table_.hold_partition(waiter_, hash);
    table_.release(waiter_, proclock, {mode});
}

void MainPath::release_marked() {
    const std::span<ProcLockList> lists = table_.proclocks_of(waiter_.slot());
    charge(Work::scan, lists.size());
    for (std::uint32_t partition = 0; partition < lists.size(); ++partition) {
        // Other backends only add to our list of PROCLOCKs, and what they add is not marked.
        if (lists[partition].racy_empty()) continue;
        const LWLockGuard guard =
            table_.partition_locks().hold(waiter_, partition, LWLockMode::exclusive);
        for (auto at = lists[partition].begin(); at != std::default_sentinel; ++at) {
            if (const ProcLock* const next = at.upcoming()) {
                next->lock.prefetch_target();
                next->in_backend.next.prefetch_target();
            }
            ProcLock& proclock = *at;
            const ModeSet modes = std::exchange(proclock.releasing.edit(), {});
            if (!modes.empty()) table_.release(waiter_, proclock, modes);
        }
    }
}

}
