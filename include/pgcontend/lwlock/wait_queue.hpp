// How backends sleep on a lock and wake each other. wait_queue.cpp describes the protocol.
#pragma once

#include "pgcontend/lwlock/lwlock_state.hpp"
#include "pgcontend/lwlock/slot_list.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

using WaitList = SlotList<&WaitSlot::lwlock_link>;

// The atomic word that holds a lock's state. It may hold other things too, as a buffer's does in
// PostgreSQL 19.
class LockWord {
public:
    virtual bool try_acquire(LWLockMode mode) = 0;
    // A last effort before a backend joins the queue. True if it got the lock.
    virtual bool insist(LWLockMode) { return false; }

    virtual LWLockState load(std::memory_order order) const = 0;
    virtual LWLockState fetch_or(LWLockState flags, std::memory_order order) = 0;
    virtual void fetch_clear(LWLockState flags, std::memory_order order) = 0;
    virtual bool compare_exchange(LWLockState& seen, LWLockState next, std::memory_order order) = 0;

protected:
    ~LockWord() = default;
};

// One backend's dealings with the queue of one lock.
class WaitQueue {
public:
    // The word's list_locked bit guards the list.
    WaitQueue(LockWord& state, WaitList& waiters, Waiter& waiter)
        : state_(state), waiters_(waiters), waiter_(waiter) {}

    // These two follow a refused try. The first returns how often and how long it slept.
    WaitCount acquire(LWLockMode mode, WaitEvent event);
    bool acquire_or_wait(LWLockMode mode, WaitEvent event);

    void wait_until_free(WaitEvent event);
    // After a release that must_wake().
    void wake_waiters();

private:
    void lock_list();
    void unlock_list();
    void enqueue(LWLockMode mode);
    void dequeue();

    LockWord& state_;
    WaitList& waiters_;
    Waiter& waiter_;
};

}
