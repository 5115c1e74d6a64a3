#include "pgcontend/lock/lock_table.hpp"

#include <algorithm>
#include <set>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// Recounts the lock from its lists.
bool adds_up(const Lock& lock) {
    Tally granted{};
    ModeSet granted_modes;
    for (const ProcLock& proclock : lock.proclocks) {
        const ModeSet held_by_others = granted_modes;
        for (const LockMode mode : proclock.held.get()) {
            if (held_by_others.conflicts_with(mode)) return false;
            granted.add(mode);
            granted_modes.add(mode);
        }
    }
    Tally requested = granted;
    ModeSet awaited_modes;
    for (const LockWait& wait : lock.queue) {
        requested.add(wait.mode.get());
        awaited_modes.add(wait.mode.get());
    }
    return granted == lock.granted.get() && granted_modes == lock.granted_modes.get() &&
           requested == lock.requested.get() && awaited_modes == lock.awaited_modes.get();
}

}

bool LockTable::is_consistent() const {
    std::set<const Lock*> locks;
    std::uint64_t proclocks = 0;
    for (Slot slot = 0; slot < backends(); ++slot) {
        for (const ProcLockList& list : backend_lists_[slot]) {
            for (const ProcLock& proclock : list) {
                if (proclock.held.get().empty() && waits_[slot].proclock.get() != &proclock)
                    return false;
                locks.insert(proclock.lock.get());
                ++proclocks;
            }
        }
    }
    return locks.size() == locks_.pool().in_use() && proclocks == proclocks_.pool().in_use() &&
           std::ranges::all_of(locks, [](const Lock* lock) { return adds_up(*lock); });
}

}
