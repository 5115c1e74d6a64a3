// PostgreSQL 15 and earlier (BufferAlloc): the victim changes pages in one step, under the
// partitions of both. A backend that loses the race for a page has evicted nothing. But it waits
// for the second partition while it holds the first, so waits form chains that stall readers too.

#include "replace_a_victim.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class TwoLocks final : public Replacement {
public:
    Claim allocate(BufferAccess& access, const HashedPage& page) const override {
        return replace_a_victim(
            access, [&](const auto& victim) { return try_replace(access, victim, page); });
    }

private:
    // Nothing if the victim has come into use.
    static std::optional<Claim>
    try_replace(BufferAccess& access, const BufferAccess::Victim& victim, const HashedPage& page) {
        BufferMapping& mapping = access.pool.mapping;
        const PartitionLocks& partitions = mapping.partition_locks();
        const auto lock = [&](std::uint32_t partition) {
            partitions.acquire(access.waiter, partition, LWLockMode::exclusive);
        };
        const auto unlock = [&](std::uint32_t partition) {
            partitions.release(access.waiter, partition, LWLockMode::exclusive);
        };

        const std::uint32_t to = partitions.partition_of(page.hash);
        const std::uint32_t from = victim.page ? partitions.partition_of(victim.page->hash) : to;
        lock(std::min(from, to));
        if (from != to) lock(std::max(from, to));

        std::optional<Claim> claim;
        const std::optional<BufferId> existing = mapping.insert(access.waiter, page, victim.buffer);
        if (existing) {
            access.pins.unpin(victim.buffer);
        } else if (try_retag(access, victim.buffer, page.tag)) {
            claim = {Claim::unread, victim.buffer};
            if (victim.page) {
                mapping.free(access.waiter, mapping.detach(*victim.page), page);
                ++access.counters.evictions;
            }
        } else {
            mapping.erase(access.waiter, page);
        }

        if (from != to) unlock(from);
        if (existing) claim = access.pins.pin(*existing);
        unlock(to);
        return claim;
    }

    static bool try_retag(BufferAccess& access, BufferId victim, const PageTag& tag) {
        const BufferState state = access.pool.lock_header(victim, access.waiter);
        if (!BufferAccess::is_still_a_victim(state)) {
            access.pool.unlock_header(victim, state);
            return false;
        }
        access.pool.descriptors[victim].tag.set(tag);
        access.pool.unlock_header(victim, state.emptied().with(BufferState::tagged).used());
        return true;
    }
};

const Declared<ReplacementDesign> design{{.name = "two_locks",
                                          .help = "under both pages' mapping partitions",
                                          .position = 1,
                                          .tests = {"", "buffer_partitions=3 freelist_probes=32"}},
                                         {.make = construct<TwoLocks>}};

}

}
