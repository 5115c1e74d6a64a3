// The race to close: a backend is refused, and before it is on the wait list the holder releases
// and finds nobody to wake. So a backend
//
//   1. tries the lock,
//   2. joins the wait list, which raises the waiters flag in the lock's word,
//   3. tries again, and leaves the list if that succeeds,
//   4. sleeps, and starts over.
//
// Steps 2 and 3 and the release all update one word, so either the release sees the flag or step 3
// sees the release. Waking hands nothing over: a woken backend can lose to a newcomer and go back
// to the tail, which is what makes throughput fall past its peak.

#include "pgcontend/lwlock/lwlock.hpp"

#include "pgcontend/lwlock/spinlock.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

using Status = WaitSlot::Status;

// Only the waker of a listed backend posts this semaphore, and only once.
void await_wake_up(Waiter& waiter) {
    park(waiter.own().semaphore);
    ensure(waiter.own().status.load(acquiring) == Status::not_waiting,
           "a backend was woken while still on an LWLock's wait list");
}

}

WaitCount LWLock::acquire_contended(Waiter& waiter, LWLockMode mode, WaitEvent event) {
    WaitCount slept;
    do {
        enqueue(waiter, mode);
        if (try_acquire(mode)) {
            dequeue(waiter);
            break;
        }
        const TimedWait wait(waiter, event);
        await_wake_up(waiter);
        state_.fetch_clear(LWLockState::waking(), relaxed);
        ++slept.count;
        slept.time += now() - wait.start();
    } while (!try_acquire(mode));
    return slept;
}

bool LWLock::acquire_or_wait(Waiter& waiter, LWLockMode mode, WaitEvent event) {
    if (try_acquire(mode)) return true;
    enqueue(waiter, LWLockMode::until_free);
    if (try_acquire(mode)) {
        dequeue(waiter);
        return true;
    }
    const TimedWait wait(waiter, event);
    await_wake_up(waiter);
    return false;
}

// LWLockWaitForVar, with no variable.
void LWLock::wait_until_free(Waiter& waiter, WaitEvent event) {
    if (state_.load(acquiring).admits(LWLockMode::shared)) return;
    enqueue(waiter, LWLockMode::until_free);
    if (state_.load(acquiring).admits(LWLockMode::shared)) return dequeue(waiter);
    const TimedWait wait(waiter, event);
    await_wake_up(waiter);
}

void LWLock::lock_list(Waiter& waiter) {
    while (state_.fetch_or(LWLockState::list_locked(), acquiring).has(LWLockState::list_locked())) {
        SpinDelay delay(waiter);
        do {
            delay();
        } while (state_.load(relaxed).has(LWLockState::list_locked()));
    }
}

void LWLock::unlock_list() {
    state_.fetch_clear(LWLockState::list_locked(), releasing);
}

void LWLock::enqueue(Waiter& waiter, LWLockMode mode) {
    lock_list(waiter);
    state_.fetch_or(LWLockState::waiters(), relaxed);
    waiter.own().status.store(Status::waiting, relaxed);
    waiter.own().mode.set(mode);
    if (mode == LWLockMode::until_free)
        waiters_.push_front(waiter.slots(), waiter.slot());
    else
        waiters_.push_back(waiter.slots(), waiter.slot());
    unlock_list();
}

// LWLockDequeueSelf. If a releaser got there first, its wake-up is on the way and must be used up.
void LWLock::dequeue(Waiter& waiter) {
    lock_list(waiter);
    const bool listed = waiter.own().status.load(relaxed) == Status::waiting;
    if (listed) waiters_.erase(waiter.slots(), waiter.slot());
    if (waiters_.empty() && state_.load(relaxed).has(LWLockState::waiters()))
        state_.fetch_clear(LWLockState::waiters(), relaxed);
    unlock_list();

    if (listed) {
        waiter.own().status.store(Status::not_waiting, relaxed);
    } else {
        state_.fetch_clear(LWLockState::waking(), relaxed);
        await_wake_up(waiter);
    }
}

// LWLockWakeup: the first waiter if it is exclusive, or else every sharer on the list.
void LWLock::wake_waiters(Waiter& waiter) {
    const std::span<WaitSlot> slots = waiter.slots();
    // Those to wake are chained by their own wait-list links, but the chain's ends are private.
    std::optional<Slot> first_chosen;
    std::optional<Slot> last_chosen;
    bool will_retry = false;

    lock_list(waiter);
    for (std::optional<Slot> next = waiters_.front(); next;) {
        const Slot slot = *next;
        next = WaitList::after(slots, slot);
        const LWLockMode mode = slots[slot].mode.get();
        if (will_retry && mode == LWLockMode::exclusive) continue;

        waiters_.erase(slots, slot);
        slots[slot].status.store(Status::wake_pending, relaxed);
        slots[slot].lwlock_link.next.set(0);
        if (last_chosen)
            slots[*last_chosen].lwlock_link.next.set(slot + 1);
        else
            first_chosen = slot;
        last_chosen = slot;

        will_retry |= mode != LWLockMode::until_free;
        if (mode == LWLockMode::exclusive) break;
    }

    const bool some_remain = !waiters_.empty();
    LWLockState seen = state_.load(relaxed);
    while (!state_.compare_exchange(seen,
                                    seen.with(LWLockState::waking(), will_retry)
                                        .with(LWLockState::waiters(), some_remain)
                                        .with(LWLockState::list_locked(), false),
                                    releasing)) {
    }

    for (std::optional<Slot> next = first_chosen; next;) {
        WaitSlot& woken = slots[*next];
        // The link is read before the status changes, after which it is its owner's again.
        next = WaitList::after(slots, *next);
        woken.status.store(Status::not_waiting, releasing);
        unpark(woken.semaphore);
    }
}

}
