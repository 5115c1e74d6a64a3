// Yura Sokolov's patch v11: one mapping partition at a time, behind a BufferEvict lock that the
// wanted page chooses. Hits never touch these locks. The victim's mapping entry is kept for the new
// page, so a replacement seldom touches a freelist.

#include "designs.hpp"
#include "replace_a_victim.hpp"
#include "under_evict_lock.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class EvictLock final : public Replacement {
public:
    explicit EvictLock(BufferAccess& access) : access_(access) {}

    Claim allocate(const HashedPage& page) override {
        return under_evict_lock(access_, page, [&] {
            return replace_a_victim(access_,
                                    [&](const auto& victim) { return try_replace(victim, page); });
        });
    }

private:
    // Nothing if the victim has come into use. The page may have arrived between our miss and our
    // taking the evict lock, so an eviction can still be wasted.
    std::optional<Claim> try_replace(const BufferAccess::Victim& victim, const HashedPage& page) {
        const std::uint32_t to = partition_locks_.partition_of(page.hash);
        Element* entry = nullptr;
        if (victim.page) {
            const std::uint32_t from = partition_locks_.partition_of(victim.page->hash);
            const LWLockGuard partition =
                partition_locks_.hold(waiter_, from, LWLockMode::exclusive);
            entry = access_.try_evict(victim);
            if (entry == nullptr) return std::nullopt;
            if (from == to) return access_.install(victim, page, entry);
        }
        const LWLockGuard partition = partition_locks_.hold(waiter_, to, LWLockMode::exclusive);
        return access_.install(victim, page, entry);
    }

    BufferAccess& access_;
    Waiter& waiter_ = access_.waiter;
    const PartitionLocks& partition_locks_ = access_.pool.mapping.partition_locks();
};

}

std::unique_ptr<Replacement> make_evict_lock(const Settings&, BufferAccess& access) {
    return std::make_unique<EvictLock>(access);
}

}
