#pragma once

#include "pgcontend/lwlock/wait_queue.hpp"

#include <source_location>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Who takes a lock, for a profile. A function that only passes a request on takes one as its last
// parameter, so that its caller is named.
using CallSite = std::source_location;

// PostgreSQL's lightweight lock: shared or exclusive, with no timeout, recursion or deadlock
// check. A design in src/lwlock/protocols may change how it is taken.
class LWLock {
public:
    bool try_acquire(Waiter& waiter, LWLockMode mode, WaitEvent event,
                     CallSite site = CallSite::current()) {
        if (waiter.has_hooks()) [[unlikely]]
            return try_with_hooks(waiter, mode, event, site);
        return attempt(mode);
    }

    // Returns how often and how long it slept.
    WaitCount acquire(Waiter& waiter, LWLockMode mode, WaitEvent event,
                      CallSite site = CallSite::current()) {
        if (try_acquire(waiter, mode, event, site)) [[likely]]
            return {};
        return acquire_contended(waiter, mode, event, site);
    }

    // Takes the lock if it is free. If not, waits until it is and returns false without it.
    bool acquire_or_wait(Waiter& waiter, LWLockMode mode, WaitEvent event,
                         CallSite site = CallSite::current());

    // Waits until whoever holds it exclusively now has let go. It writes nothing if nobody does.
    void wait_until_free(Waiter& waiter, WaitEvent event);

    void release(Waiter& waiter, LWLockMode mode) {
        if (waiter.has_hooks()) [[unlikely]]
            end_hold(waiter);
        leave(waiter, mode);
    }

    // These three are what protocols are made of.
    Atomic<LWLockState>& state() { return state_; }
    // LWLockAttemptLock, which writes the word even when it is refused.
    bool attempt(LWLockMode mode) {
        LWLockState seen = state_.load(relaxed);
        while (!state_.compare_exchange(seen, seen.admits(mode) ? seen.acquired(mode) : seen,
                                        acquiring)) {
        }
        return seen.admits(mode);
    }
    // Takes one hold out of the word, and wakes the queue if it was the last.
    void leave(Waiter& waiter, LWLockMode mode) {
        if (state_.fetch_sub(LWLockState::hold(mode), releasing).released(mode).must_wake())
            [[unlikely]]
            wake_waiters(waiter);
    }

    // For checks at rest.
    bool is_idle() const { return state_.peek().is_idle(); }

private:
    bool try_with_hooks(Waiter& waiter, LWLockMode mode, WaitEvent event, CallSite site);
    WaitCount acquire_contended(Waiter& waiter, LWLockMode mode, WaitEvent event, CallSite site);
    void end_hold(Waiter& waiter) const;
    void wake_waiters(Waiter& waiter);

    [[maybe_unused]] std::uint32_t tranche_; // Only for the footprint: callers name the event.
    Atomic<LWLockState> state_;
    WaitList waiters_; // Under the list_locked bit.
};
static_assert(sizeof(LWLock) == 16);

struct alignas(padded_line_bytes) PaddedLWLock : LWLock {};

class [[nodiscard]] LWLockGuard {
public:
    LWLockGuard(LWLock& lock, Waiter& waiter, LWLockMode mode, WaitEvent event,
                CallSite site = CallSite::current())
        : LWLockGuard(lock, waiter, mode) {
        lock.acquire(waiter, mode, event, site);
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
