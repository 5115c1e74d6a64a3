// PostgreSQL 15 and earlier (BufferAlloc): the victim changes pages in one step, under the
// partitions of both. A backend that loses the race for a page has evicted nothing. But it waits
// for the second partition while it holds the first, so waits form chains that stall readers too.

#include "designs.hpp"
#include "replace_a_victim.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class TwoLocks final : public Replacement {
public:
    explicit TwoLocks(BufferAccess& access) : access_(access) {}

    Claim allocate(const HashedPage& page) override {
        return replace_a_victim(access_,
                                [&](const auto& victim) { return try_replace(victim, page); });
    }

private:
    // Nothing if the victim has come into use.
    std::optional<Claim> try_replace(const BufferAccess::Victim& victim, const HashedPage& page) {
        const std::uint32_t to = partition_locks_.partition_of(page.hash);
        const std::uint32_t from =
            victim.page ? partition_locks_.partition_of(victim.page->hash) : to;
        lock(std::min(from, to));
        if (from != to) lock(std::max(from, to));

        std::optional<Claim> claim;
        const std::optional<BufferId> existing = mapping_.insert(waiter_, page, victim.buffer);
        if (existing) {
            access_.pins.unpin(victim.buffer);
        } else if (try_retag(victim.buffer, page.tag)) {
            claim = {Claim::unread, victim.buffer};
            if (victim.page) {
                mapping_.free(waiter_, mapping_.detach(*victim.page), page);
                ++access_.counters.evictions;
            }
        } else {
            mapping_.erase(waiter_, page);
        }

        if (from != to) unlock(from);
        if (existing) claim = access_.pins.pin(*existing);
        unlock(to);
        return claim;
    }

    bool try_retag(BufferId victim, const PageTag& tag) {
        BufferDescriptor& descriptor = access_.pool.descriptors[victim];
        const BufferState state = descriptor.lock_header(waiter_);
        if (!BufferAccess::is_still_a_victim(state)) {
            descriptor.unlock_header(state);
            return false;
        }
        descriptor.tag.set(tag);
        descriptor.unlock_header(state.emptied().with(BufferState::tagged).used());
        return true;
    }

    void lock(std::uint32_t partition) {
        partition_locks_.acquire(waiter_, partition, LWLockMode::exclusive);
    }
    void unlock(std::uint32_t partition) {
        partition_locks_.release(waiter_, partition, LWLockMode::exclusive);
    }

    BufferAccess& access_;
    Waiter& waiter_ = access_.waiter;
    BufferMapping& mapping_ = access_.pool.mapping;
    const PartitionLocks& partition_locks_ = mapping_.partition_locks();
};

}

std::unique_ptr<Replacement> make_two_locks(const Settings&, BufferAccess& access) {
    return std::make_unique<TwoLocks>(access);
}

}
