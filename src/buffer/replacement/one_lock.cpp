// PostgreSQL 16 and later (BufferAlloc): evict under the old page's partition, let go, then insert
// under the new page's. No backend waits for one partition while it holds another. The price is
// that several backends that miss the same page each evict one, and all but the first in vain.

#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class OneLock final : public Replacement {
public:
    explicit OneLock(BufferAccess& access) : access_(access) {}

    Claim allocate(const HashedPage& page) override {
        const BufferAccess::Victim victim = access_.evict_for(page);
        if (victim.failure) return *victim.failure;
        const LWLockGuard partition =
            access_.pool.mapping.hold(access_.waiter, page, LWLockMode::exclusive);
        return access_.install(victim, page);
    }

private:
    BufferAccess& access_;
};

}

std::unique_ptr<Replacement> make_one_lock(const Settings&, BufferAccess& access) {
    return std::make_unique<OneLock>(access);
}

}
