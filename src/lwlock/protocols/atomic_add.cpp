// A sharer adds itself to the word without looking first, so it moves the line once and can lose no
// race. If it finds an exclusive holder, it takes itself out again.
//
// Meanwhile that holder may release, count the sharer, and wake nobody. So to withdraw is a full
// release, which wakes the queue if the lock is then free.

#include "pgcontend/lwlock/protocol.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

constexpr std::string_view withdrawal = "sharers that withdrew";

class AtomicAdd final : public LWLockProtocol {
public:
    bool try_acquire(LWLock& lock, Waiter& waiter, LWLockMode mode) override {
        if (mode != LWLockMode::shared) return lock.attempt(mode);
        if (lock.state().fetch_add(LWLockState::hold(mode), acquiring).admits(mode)) return true;
        mark_reached(withdrawal);
        lock.leave(waiter, mode);
        return false;
    }
};

const Declared<LWLockDesign> design{
    {.name = "atomic_add",
     .help = "a sharer adds itself, and withdraws if it was wrong to",
     .position = 2,
     .paths = {{withdrawal}}},
    {.make = construct<AtomicAdd>}};

}

}
