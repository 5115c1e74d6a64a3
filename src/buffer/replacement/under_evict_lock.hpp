#pragma once

#include "pgcontend/buffer/replacement.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

inline LWLock& evict_lock_of(const BufferAccess& access, const HashedPage& page) {
    return access.pool.evict_locks[page.hash % access.pool.evict_locks.size()];
}

// Of the backends that miss a page together, one calls `allocate`. The rest sleep until it has
// finished, and look again.
template <class Allocate>
Claim under_evict_lock(BufferAccess& access, const HashedPage& page, Allocate allocate) {
    LWLock& lock = evict_lock_of(access, page);
    if (!lock.acquire_or_wait(access.waiter, LWLockMode::exclusive, "LWLock:BufferEvict"_wait))
        return access.look_up(page);
    const LWLockGuard evicting = LWLockGuard::adopt(lock, access.waiter, LWLockMode::exclusive);
    return allocate();
}

}
