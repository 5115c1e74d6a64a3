#include "pgcontend/buffer/mapping.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// The slack that PostgreSQL adds to its segment, which an empty freelist draws on first.
constexpr std::size_t spare_bytes = 100'000;

}

// An entry for each buffer, and one for each partition, where a new page may enter before the old
// one has left.
BufferMapping::BufferMapping(Layout& layout, const Settings& settings, std::uint32_t backends)
    : latches_(layout, "buffer_mapping", settings.buffer_partitions, backends,
               WaitEvent::buffer_mapping),
      spare_(layout, "buffer_mapping", spare_bytes),
      table_(
          layout, "buffer_mapping",
          {std::size_t{settings.shared_buffers} + latches_.size(), latches_.size(), sizeof(Entry)},
          spare_) {}

std::optional<BufferId> BufferMapping::insert(Waiter& waiter, const HashedPage& page,
                                              BufferId buffer) {
    // There are entries enough, but one lap of the freelists can miss them all as they move.
    for (;; pause()) {
        const auto [entry, is_new] = table_.find_or_insert(waiter, page.hash, HasTag{page.tag});
        if (entry == nullptr) continue;
        if (!is_new) return entry->buffer.get();
        entry->tag.set(page.tag);
        entry->buffer.set(buffer);
        return std::nullopt;
    }
}

void BufferMapping::erase(Waiter& waiter, const HashedPage& page) {
    table_.erase(waiter, page.hash, HasTag{page.tag});
}

}
