// PostgreSQL 16 and later (BufferAlloc): evict under the old page's partition, let go, then insert
// under the new page's. No backend waits for one partition while it holds another. The price is
// that several backends that miss the same page each evict one, and all but the first in vain.

#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class OneLock final : public Replacement {
public:
    explicit OneLock(BufferAccess& access) : access_(access) {}

    std::optional<BufferAccess::Pinned> allocate(const HashedPage& page) override {
        const std::optional<BufferAccess::Victim> victim = empty_a_buffer();
        if (!victim) return std::nullopt;

        BufferPool& pool = access_.pool;
        const LatchGuard partition = pool.mapping.hold(access_.waiter, page, LatchMode::exclusive);
        if (const auto existing = pool.mapping.insert(access_.waiter, page, victim->buffer)) {
            access_.counters.wasted_evictions += victim->page ? 1 : 0;
            access_.pins.unpin(victim->buffer);
            pool.clock.free(access_.waiter, victim->buffer);
            return BufferAccess::Pinned{*existing, access_.pins.pin(*existing)};
        }
        access_.assign(victim->buffer, page.tag);
        return BufferAccess::Pinned{victim->buffer, false};
    }

private:
    std::optional<BufferAccess::Victim> empty_a_buffer() {
        for (;;) {
            const std::optional<BufferAccess::Victim> victim = access_.pin_victim();
            if (!victim || !victim->page || try_evict(*victim->page, victim->buffer)) return victim;
            access_.pins.unpin(victim->buffer);
        }
    }

    bool try_evict(const HashedPage& page, BufferId victim) {
        const LatchGuard partition =
            access_.pool.mapping.hold(access_.waiter, page, LatchMode::exclusive);
        return access_.try_evict(page, victim);
    }

    BufferAccess& access_;
};

}

std::unique_ptr<Replacement> make_one_lock(const Settings&, BufferAccess& access) {
    return std::make_unique<OneLock>(access);
}

}
