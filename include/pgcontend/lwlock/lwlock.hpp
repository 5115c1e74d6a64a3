#pragma once

#include "pgcontend/lwlock/lwlock_state.hpp"
#include "pgcontend/lwlock/slot_list.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// PostgreSQL's lightweight lock: shared or exclusive, with no timeout, recursion or deadlock
// check. lwlock.cpp describes the protocol.
class LWLock {
public:
    // Like LWLockAttemptLock, this writes the word even when it is refused.
    bool try_acquire(LWLockMode mode) {
        LWLockState seen = state_.load(relaxed);
        while (!state_.compare_exchange(seen, seen.admits(mode) ? seen.acquired(mode) : seen,
                                        acquiring)) {
        }
        return seen.admits(mode);
    }

    void acquire(Waiter& waiter, LWLockMode mode, WaitEvent event) {
        if (!try_acquire(mode)) [[unlikely]]
            acquire_contended(waiter, mode, event);
    }

    // What follows a refused try. Returns how often and how long it slept.
    WaitCount acquire_contended(Waiter& waiter, LWLockMode mode, WaitEvent event);

    // Takes the lock if it is free. If not, waits until it is and returns false without it.
    bool acquire_or_wait(Waiter& waiter, LWLockMode mode, WaitEvent event);

    // Waits until whoever holds it exclusively now has let go. It writes nothing if nobody does.
    void wait_until_free(Waiter& waiter, WaitEvent event);

    void release(Waiter& waiter, LWLockMode mode) {
        if (state_.fetch_sub(LWLockState::hold(mode), releasing).released(mode).must_wake())
            [[unlikely]]
            wake_waiters(waiter);
    }

    // For checks at rest.
    bool is_idle() const {
        const LWLockState state = state_.peek();
        return !state.is_held() && !state.has(LWLockState::waiters());
    }

private:
    using WaitList = SlotList<&WaitSlot::lwlock_link>;

    void lock_list(Waiter& waiter);
    void unlock_list();
    void enqueue(Waiter& waiter, LWLockMode mode);
    void dequeue(Waiter& waiter);
    void wake_waiters(Waiter& waiter);

    [[maybe_unused]] std::uint32_t tranche_; // Only for the footprint: callers name the event.
    Atomic<LWLockState> state_;
    WaitList waiters_; // Under the list_locked bit.
};
static_assert(sizeof(LWLock) == 16);

struct alignas(padded_line_bytes) PaddedLWLock : LWLock {};

class [[nodiscard]] LWLockGuard {
public:
    LWLockGuard(LWLock& lock, Waiter& waiter, LWLockMode mode, WaitEvent event)
        : LWLockGuard(lock, waiter, mode) {
        lock.acquire(waiter, mode, event);
    }
    // Takes over a lock that is already held.
    static LWLockGuard adopt(LWLock& lock, Waiter& waiter, LWLockMode mode) {
        return {lock, waiter, mode};
    }
    ~LWLockGuard() { lock_.release(waiter_, mode_); }
    LWLockGuard(const LWLockGuard&) = delete;
    LWLockGuard& operator=(const LWLockGuard&) = delete;

private:
    LWLockGuard(LWLock& lock, Waiter& waiter, LWLockMode mode)
        : lock_(lock), waiter_(waiter), mode_(mode) {}

    LWLock& lock_;
    Waiter& waiter_;
    LWLockMode mode_;
};

}
