#pragma once

#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/lock/weak_path.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Where a design that follows PostgreSQL's protocol records weak relation locks. fast_path.cpp has
// the protocol, which holds the owning backend's fast-path LWLock exclusively during each call that
// is not marked otherwise.
class FastPathSlots : public WeakLocks {
public:
    std::unique_ptr<WeakPath> connect(SharedLocks&, Waiter&, LockCounters&) const final;

    // A copy for one backend, with that backend's private state. Needs no LWLock.
    virtual std::unique_ptr<FastPathSlots> attach(Slot owner) const = 0;

    // A private guess, made before taking the LWLock. False sends the request to the main table.
    virtual bool may_have_room(Oid) const { return true; }
    // False if there is no room.
    virtual bool grant(Oid relation, LockMode mode) = 0;
    // False if the lock is not there, because it has been transferred.
    virtual bool release(Oid relation, LockMode mode) = 0;

    // For a strong locker, on any backend's slots.
    virtual ModeSet modes_of(Slot owner, Oid relation) const = 0;
    virtual void revoke(Slot owner, Oid relation, LockMode mode) = 0;
};

}
