// Yura Sokolov's patch v11: one mapping partition at a time, behind a BufferEvict lock that the
// wanted page chooses. Hits never touch these locks. The victim's mapping entry is kept for the new
// page, so a replacement seldom touches a freelist.

#include "evict_locks.hpp"
#include "replace_a_victim.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class EvictLock final : public WithEvictLocks {
public:
    using WithEvictLocks::WithEvictLocks;

    Claim allocate(BufferAccess& access, const HashedPage& page) const override {
        return under_evict_lock(access, page, [&] {
            return replace_a_victim(
                access, [&](const auto& victim) { return try_replace(access, victim, page); });
        });
    }

private:
    // Nothing if the victim has come into use. The page may have arrived between our miss and our
    // taking the evict lock, so an eviction can still be wasted.
    static std::optional<Claim>
    try_replace(BufferAccess& access, const BufferAccess::Victim& victim, const HashedPage& page) {
        const PartitionLocks& partitions = access.pool.mapping.partition_locks();
        const std::uint32_t to = partitions.partition_of(page.hash);
        Element* entry = nullptr;
        if (victim.page) {
            const std::uint32_t from = partitions.partition_of(victim.page->hash);
            const LWLockGuard partition =
                partitions.hold(access.waiter, from, LWLockMode::exclusive);
            entry = access.try_evict(victim);
            if (entry == nullptr) return std::nullopt;
            if (from == to) return access.install(victim, page, entry);
        }
        const LWLockGuard partition = partitions.hold(access.waiter, to, LWLockMode::exclusive);
        return access.install(victim, page, entry);
    }
};

const Declared<ReplacementDesign> design{
    {.name = "evict_lock",
     .help = "behind a BufferEvict lock",
     .position = 3,
     .settings = {&evict_locks},
     .defaults = {{"freelist_probes", "8"}, {"freelist_return", "random"}},
     .sizes = {{&evict_locks, 2}},
     .tests = {"", "buffer_partitions=3 evict_locks=2"}},
    {.make = construct<EvictLock>}};

}

}
