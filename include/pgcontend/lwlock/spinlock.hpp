#pragma once

#include "pgcontend/lwlock/waiter.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The back-off of every spin loop (perform_spin_delay): spin a while, then sleep ever longer. A
// backend learns to spin longer when that suffices, and a little less when it does not.
class SpinDelay {
public:
    explicit SpinDelay(Waiter& waiter) : waiter_(waiter) {}
    ~SpinDelay();
    SpinDelay(const SpinDelay&) = delete;
    SpinDelay& operator=(const SpinDelay&) = delete;

    // One turn of the loop.
    void operator()();

private:
    Waiter& waiter_;
    unsigned spins_ = 0;
    Duration next_sleep_{}; // Zero until the first sleep.
};

class SpinLock {
public:
    void acquire(Waiter& waiter) {
        if (held_.exchange(1, acquiring) != 0) [[unlikely]]
            spin(waiter);
    }
    void release() { held_.store(0, releasing); }

private:
    void spin(Waiter& waiter);

    Atomic<std::uint8_t> held_;
};

class [[nodiscard]] SpinGuard {
public:
    SpinGuard(SpinLock& lock, Waiter& waiter) : lock_(lock) { lock.acquire(waiter); }
    ~SpinGuard() { lock_.release(); }
    SpinGuard(const SpinGuard&) = delete;
    SpinGuard& operator=(const SpinGuard&) = delete;

private:
    SpinLock& lock_;
};

}
