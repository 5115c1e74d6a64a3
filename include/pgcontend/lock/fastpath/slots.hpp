#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/lock/status.hpp"
#include "pgcontend/lwlock/waiter.hpp"
#include "pgcontend/shmem/layout.hpp"

#include <memory>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A fast-path design: where backends record weak relation locks. FastPath supplies the protocol
// around it, and holds the owning backend's fast-path latch exclusively during each call that is
// not marked otherwise.
class FastPathSlots {
public:
    virtual ~FastPathSlots() = default;

    // A copy for one backend, with that backend's private state. Needs no latch.
    virtual std::unique_ptr<FastPathSlots> attach(Slot owner) const = 0;

    // A private guess, made before taking the latch. False sends the request to the main table.
    virtual bool may_have_room(Oid) const { return true; }
    // False if there is no room.
    virtual bool grant(Oid relation, LockMode mode) = 0;
    // False if the lock is not there, because it has been transferred.
    virtual bool release(Oid relation, LockMode mode) = 0;

    // For a strong locker, on any backend's slots.
    virtual ModeSet modes_of(Slot owner, Oid relation) const = 0;
    virtual void revoke(Slot owner, Oid relation, LockMode mode) = 0;

    // For onlookers, so without a latch.
    virtual void list(std::uint32_t backends, std::vector<LockStatus>& rows) const = 0;
};

// The design that the settings name. Null for `none` and `lock_free`, which have no latch.
std::unique_ptr<FastPathSlots> make_fastpath_slots(Layout& layout, const Settings& settings);

}
