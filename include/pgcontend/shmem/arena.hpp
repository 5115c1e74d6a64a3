#pragma once

#include "pgcontend/latch/spinlock.hpp"
#include "pgcontend/shmem/layout.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Spare memory that hash tables grow into (ShmemAlloc). Nothing is ever given back, so what one
// table has taken is lost to the others.
class Arena {
public:
    Arena(Layout& layout, std::string_view name, std::size_t bytes)
        : state_(layout.take_one<State>(name)), memory_(layout.take<std::byte>(name, bytes)) {}

    // Null when there is not that much left.
    std::byte* allocate(Waiter& waiter, std::size_t bytes) {
        const SpinGuard guard(state_->lock, waiter);
        const std::size_t used = state_->used.get();
        if (used + bytes > memory_.size()) return nullptr;
        state_->used.set(used + round_up(bytes, padded_line_bytes));
        return &memory_[used];
    }

    std::size_t bytes() const { return memory_.size(); }
    // For onlookers.
    std::size_t bytes_left() const { return bytes() - std::min(state_->used.peek(), bytes()); }

private:
    struct State {
        SpinLock lock;
        Shared<std::size_t> used;
    };

    State* state_;
    std::span<std::byte> memory_;
};

}
