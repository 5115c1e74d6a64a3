#pragma once

#include "pgcontend/buffer/replacement.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

inline const DesignSetting evict_locks{
    types::integer(1, 65'536),
    {.key = "evict_locks",
     .initial = "1024",
     .help = "the number of BufferEvict locks, or of condition variables."}};

// A design with BufferEvict locks, among which the page that is wanted chooses.
class WithEvictLocks : public Replacement {
public:
    WithEvictLocks(Layout& layout, const Settings& settings)
        : locks_(layout.take<PaddedLWLock>("buffer_mapping", evict_locks.of(settings))) {}

    bool is_idle() const final { return std::ranges::all_of(locks_, &LWLock::is_idle); }

protected:
    LWLock& lock_of(const HashedPage& page) const { return locks_[page.hash % locks_.size()]; }

    // Of the backends that miss a page together, one calls `allocate`. The rest sleep until it has
    // finished, and look again.
    template <class Allocate>
    Claim under_evict_lock(BufferAccess& access, const HashedPage& page, Allocate allocate) const {
        LWLock& lock = lock_of(page);
        if (!lock.acquire_or_wait(access.waiter, LWLockMode::exclusive, "LWLock:BufferEvict"_wait))
            return access.look_up(page);
        const LWLockGuard evicting = LWLockGuard::adopt(lock, access.waiter, LWLockMode::exclusive);
        return allocate();
    }

private:
    std::span<PaddedLWLock> locks_;
};

}
