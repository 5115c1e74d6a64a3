#pragma once

#include "pgcontend/lwlock/spinlock.hpp"
#include "pgcontend/shmem/layout.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Spare memory that hash tables grow into (ShmemAlloc). Nothing is ever given back, so what one
// table has taken is lost to the others.
class Arena {
public:
    // Once `bytes` are used up, as much as `growth_bytes` more is asked of the system, chunk by
    // chunk.
    Arena(Layout& layout, std::string_view name, std::size_t bytes, std::size_t growth_bytes = 0);

    // Zeroed. Null when there is not that much left.
    std::byte* allocate(Waiter& waiter, std::size_t bytes);
    bool grows() const { return grows_; }

    // For monitoring, so under no lock.
    std::size_t grown_bytes() const { return std::min(state_->committed.peek(), tail_.size()); }
    std::size_t bytes_taken() const { return memory_.size() + grown_bytes(); }
    std::size_t bytes_left() const;

private:
    struct State {
        SpinLock lock;
        Shared<std::size_t> used;
        Shared<std::size_t> tail_used;
        Shared<std::size_t> committed; // Of the tail.
    };

    State* state_;
    std::span<std::byte> memory_;
    bool grows_;
    std::span<std::byte> tail_;
};

}
