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

#include "pgcontend/lwlock/wait_queue.hpp"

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

WaitCount WaitQueue::acquire(LWLockMode mode, WaitEvent event) {
    WaitCount slept;
    do {
        if (state_.insist(mode)) break;
        enqueue(mode);
        if (state_.try_acquire(mode)) {
            dequeue();
            break;
        }
        const TimedWait wait(waiter_, event);
        await_wake_up(waiter_);
        state_.fetch_clear(LWLockState::waking(), relaxed);
        ++slept.count;
        slept.time += now() - wait.start();
    } while (!state_.try_acquire(mode));
    return slept;
}

bool WaitQueue::acquire_or_wait(LWLockMode mode, WaitEvent event) {
    enqueue(LWLockMode::until_free);
    if (state_.try_acquire(mode)) {
        dequeue();
        return true;
    }
    const TimedWait wait(waiter_, event);
    await_wake_up(waiter_);
    return false;
}

// LWLockWaitForVar, with no variable.
void WaitQueue::wait_until_free(WaitEvent event) {
    if (state_.load(acquiring).admits(LWLockMode::shared)) return;
    enqueue(LWLockMode::until_free);
    if (state_.load(acquiring).admits(LWLockMode::shared)) return dequeue();
    const TimedWait wait(waiter_, event);
    await_wake_up(waiter_);
}

void WaitQueue::lock_list() {
    while (state_.fetch_or(LWLockState::list_locked(), acquiring).has(LWLockState::list_locked())) {
        SpinDelay delay(waiter_);
        do {
            delay();
        } while (state_.load(relaxed).has(LWLockState::list_locked()));
    }
}

void WaitQueue::unlock_list() {
    state_.fetch_clear(LWLockState::list_locked(), releasing);
}

void WaitQueue::enqueue(LWLockMode mode) {
    lock_list();
    state_.fetch_or(LWLockState::waiters(), relaxed);
    waiter_.own().status.store(Status::waiting, relaxed);
    waiter_.own().mode.set(mode);
    if (mode == LWLockMode::until_free)
        waiters_.push_front(waiter_.slots(), waiter_.slot());
    else
        waiters_.push_back(waiter_.slots(), waiter_.slot());
    unlock_list();
}

// LWLockDequeueSelf. If a releaser got there first, its wake-up is on the way and must be used up.
void WaitQueue::dequeue() {
    lock_list();
    const bool listed = waiter_.own().status.load(relaxed) == Status::waiting;
    if (listed) waiters_.erase(waiter_.slots(), waiter_.slot());
    if (waiters_.empty() && state_.load(relaxed).has(LWLockState::waiters()))
        state_.fetch_clear(LWLockState::waiters(), relaxed);
    unlock_list();

    if (listed) {
        waiter_.own().status.store(Status::not_waiting, relaxed);
    } else {
        state_.fetch_clear(LWLockState::waking(), relaxed);
        await_wake_up(waiter_);
    }
}

// LWLockWakeup: the first waiter if it is exclusive, or else every sharer on the list.
void WaitQueue::wake_waiters() {
    const std::span<WaitSlot> slots = waiter_.slots();
    // Those to wake are chained by their own wait-list links, but the chain's ends are private.
    std::optional<Slot> first_chosen;
    std::optional<Slot> last_chosen;
    bool will_retry = false;

    lock_list();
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
