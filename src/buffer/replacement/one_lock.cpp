// PostgreSQL 16 and later (BufferAlloc): evict under the old page's partition, let go, then insert
// under the new page's. No backend waits for one partition while it holds another. The price is
// that several backends that miss the same page each evict one, and all but the first in vain.

#include "pgcontend/buffer/replacement.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class OneLock final : public Replacement {
public:
    Claim allocate(BufferAccess& access, const HashedPage& page) const override {
        const BufferAccess::Victim victim = access.evict_for(page);
        if (victim.failure) return *victim.failure;
        const LWLockGuard partition =
            access.pool.mapping.hold(access.waiter, page, LWLockMode::exclusive);
        return access.install(victim, page);
    }
};

const Declared<ReplacementDesign> design{
    {.name = "one_lock",
     .help = "under one mapping partition at a time",
     .position = 2,
     .tests = {"", "buffer_partitions=3 freelist_return=new_tag"}},
    {.make = construct<OneLock>}};

}

}
