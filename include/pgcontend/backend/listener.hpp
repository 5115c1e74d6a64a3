#pragma once

#include "pgcontend/backend/client.hpp"
#include "pgcontend/backend/counters.hpp"
#include "pgcontend/lock/lock_manager.hpp"

namespace pgcontend {

// How a transaction went.
struct Outcome {
    std::optional<Failure> failure;
    bool interrupted = false;
    LockRequest refused = {}; // What it had asked for, if a lock was what ended it.
    HeldLocks locks;
    std::uint64_t buffer_accesses = 0;
};

// Hears what simulated backends do, as they do it. Each call comes in the backend's own fiber, and
// must not use the kernel.
class BackendListener {
public:
    // Once for each attempt at a transaction.
    virtual void on_begin(Slot slot, const Client& client, const Transaction& transaction) = 0;
    virtual void on_step(Slot slot, std::size_t index) = 0;
    // Around each wait event.
    virtual void on_wait(Slot slot, WaitEvent event, bool is_waiting) = 0;
    // As it is decided, before its locks are released.
    virtual void on_ending(Slot slot, const Outcome& outcome) = 0;
    // After the last attempt, with the client's next request scheduled.
    virtual void on_served(Slot slot, const Client& client) = 0;

protected:
    ~BackendListener() = default;
};

}
