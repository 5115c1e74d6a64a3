#pragma once

#include "pgcontend/config/design.hpp"
#include "pgcontend/lwlock/lwlock.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// How one backend takes every LWLock. The queue, the sleep and the release stay PostgreSQL's.
class LWLockProtocol {
public:
    virtual ~LWLockProtocol() = default;

    // It must not wait. To rule out a lost wake-up, a refusal must update the lock's word, and must
    // have seen a hold that will be left.
    virtual bool try_acquire(LWLock& lock, Waiter&, LWLockMode mode) { return lock.attempt(mode); }
    // Each time that the backend is about to join the queue. True if it got the lock instead.
    virtual bool insist(LWLock&, Waiter&, LWLockMode) { return false; }
};

struct LWLockDesign {
    static constexpr Family family = families::lwlock;

    std::unique_ptr<LWLockProtocol> (*make)(const Settings&) = nullptr; // Null: PostgreSQL's.
};

}
