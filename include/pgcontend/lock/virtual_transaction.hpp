#pragma once

#include "pgcontend/lock/shared_locks.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Every transaction holds an Exclusive lock on its virtual id. Hardly anyone asks for it, so it is
// a flag in the backend's slot until someone does.
class VirtualTransaction {
public:
    VirtualTransaction(SharedLocks& shared, Waiter& waiter) : shared_(shared), waiter_(waiter) {}

    // False: out of shared memory, which takes a design with no fast path.
    bool begin();
    // Does nothing between transactions.
    void end();

    // The id of the transaction that `owner` is in, or zero.
    std::uint32_t current(Slot owner) const;

    enum class Exposure : std::uint8_t { ended, in_main_table, out_of_shared_memory };
    // Moves the lock on another backend's transaction to the main table, where it can be awaited.
    Exposure expose(Slot owner, std::uint32_t id);

private:
    LWLockGuard hold(Slot owner, LWLockMode mode, CallSite site = CallSite::current()) const {
        return {shared_.headers[owner].lwlock, waiter_, mode, "LWLock:LockFastPath"_wait, site};
    }
    bool enter_in_main_table(Slot owner, std::uint32_t id);

    SharedLocks& shared_;
    Waiter& waiter_;
    std::uint32_t last_id_ = 0;
    bool running_ = false;
};

}
