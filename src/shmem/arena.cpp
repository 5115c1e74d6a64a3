#include "pgcontend/shmem/arena.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

constexpr std::size_t chunk_bytes = std::size_t{256} << 10;

std::byte* carve(std::span<std::byte> memory, Shared<std::size_t>& used, std::size_t bytes) {
    const std::size_t offset = used.get();
    if (offset + bytes > memory.size()) return nullptr;
    used.set(offset + round_up(bytes, padded_line_bytes));
    return &memory[offset];
}

std::size_t left_in(std::span<std::byte> memory, const Shared<std::size_t>& used) {
    return memory.size() - std::min(used.peek(), memory.size());
}

}

Arena::Arena(Layout& layout, std::string_view name, std::size_t bytes, std::size_t growth_bytes)
    : state_(layout.take_one<State>(name)),
      memory_(layout.take<std::byte>(name, bytes,
                                     {"entries that a hash table took from spare memory"})),
      grows_(growth_bytes != 0) {
    if (grows_) tail_ = layout.take_tail(round_up(growth_bytes, chunk_bytes));
}

// The system is asked with the spinlock released. Two backends may then commit the same chunk,
// which does no harm, even if the quicker one is already using it.
std::byte* Arena::allocate(Waiter& waiter, std::size_t bytes) {
    for (std::size_t committed = 0;; committed += chunk_bytes) {
        {
            const SpinGuard guard(state_->lock, waiter);
            if (committed > 0) state_->committed.set(std::max(committed, state_->committed.get()));
            if (std::byte* const spare = carve(memory_, state_->used, bytes)) return spare;
            if (state_->tail_used.get() + bytes > tail_.size()) return nullptr;
            committed = state_->committed.get();
            if (std::byte* const grown = carve(tail_.first(committed), state_->tail_used, bytes))
                return grown;
        }
        if (!commit_memory(&tail_[committed], chunk_bytes)) return nullptr;
    }
}

std::size_t Arena::bytes_left() const {
    return left_in(memory_, state_->used) + left_in(tail_, state_->tail_used);
}

}
