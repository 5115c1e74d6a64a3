#include "pgcontend/buffer/mapping.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// The slack that PostgreSQL adds to its segment, which an empty freelist draws on first.
constexpr std::size_t spare_bytes = 100'000;

// An entry for each buffer, and one for each partition, where a new page may enter before the old
// one has left.
std::size_t entries_needed(const Settings& settings) {
    return std::size_t{settings.shared_buffers} + settings.buffer_partitions;
}

}

BufferMapping::BufferMapping(Layout& layout, const Settings& settings, std::uint32_t backends,
                             std::uint32_t most_placeholders)
    : partition_locks_(layout, "buffer_mapping", "the LWLock of buffer mapping partition {}",
                       settings.buffer_partitions, backends, "LWLock:BufferMapping"_wait),
      spare_(layout, "buffer_mapping", spare_bytes),
      table_(layout, "buffer_mapping",
             {entries_needed(settings) + most_placeholders, partition_locks_.size(), sizeof(Entry),
              false, "the buffer mapping table"},
             spare_),
      probes_(settings.freelist_probes), return_to_(settings.freelist_return) {}

std::optional<BufferId> BufferMapping::insert(Waiter& waiter, const HashedPage& page,
                                              BufferId buffer, Element* detached) {
    const auto [entry, is_new] = table_.find_or_attach(page.hash, HasTag{page.tag}, [&] {
        // There are entries enough, but one lap of the freelists can miss them all as they move.
        Element* element = detached;
        while (element == nullptr && !(element = table_.pool().take(waiter, page.hash, probes_)))
            pause();
        return element;
    });
    if (!is_new) {
        if (detached != nullptr) free(waiter, *detached, page);
        return entry->buffer.get();
    }
    entry->tag.set(page.tag);
    entry->buffer.set(buffer);
    return std::nullopt;
}

void BufferMapping::fill_placeholder(const HashedPage& page, BufferId buffer) {
    Entry* const entry = table_.find(page.hash, HasTag{page.tag});
    ensure(entry != nullptr && entry->buffer.get() == placeholder, "a placeholder is missing");
    entry->buffer.set(buffer);
}

void BufferMapping::free(Waiter& waiter, Element& detached, const HashedPage& successor) {
    const std::uint32_t list = return_to_ == FreelistReturn::old_tag ? detached.hash.get()
                               : return_to_ == FreelistReturn::new_tag
                                   ? successor.hash
                                   : waiter.random().below(ElementPool::lists);
    table_.pool().give_back(waiter, detached, list);
}

MappingFreelists BufferMapping::freelists() const {
    MappingFreelists status{.emptiest = UINT64_MAX, .grown = table_.pool().grown()};
    for (std::uint32_t list = 0; list < ElementPool::lists; ++list) {
        const std::uint64_t unused = table_.pool().unused_on(list);
        status.emptiest = std::min(status.emptiest, unused);
        status.fullest = std::max(status.fullest, unused);
        status.mean += static_cast<double>(unused) / ElementPool::lists;
    }
    return status;
}

void BufferMapping::erase(Waiter& waiter, const HashedPage& page) {
    table_.erase(waiter, page.hash, HasTag{page.tag});
}

}
