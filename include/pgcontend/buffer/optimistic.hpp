#pragma once

#include "pgcontend/buffer/replacement.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Buffer hits that take no LWLock. optimistic.cpp says why they are safe. When one of these
// declines, the caller does it the usual way.
class OptimisticAccess {
public:
    explicit OptimisticAccess(BufferAccess& access)
        : access_(access), row_(access.pool.hot_pins.row_of(access.waiter.slot())) {}

    std::optional<BufferId> try_pin(const HashedPage& page);
    bool try_unpin(BufferId buffer);
    bool has_hot_pins() const { return used_ != 0; }

    // A copy of a pinned page that no change overlapped.
    std::optional<Page> try_copy(BufferId buffer) const;
    // Under the content lock, held exclusively.
    void change(BufferId buffer) const;

private:
    bool try_pin_hot(BufferId buffer);

    BufferAccess& access_;
    HotPins::Row* row_;      // Null: no hot pins.
    std::uint16_t used_ = 0; // A bit for each pin in the row.
};

}
