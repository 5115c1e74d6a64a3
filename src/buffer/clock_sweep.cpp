#include "pgcontend/buffer/clock_sweep.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::optional<ClockSweep::Candidate> ClockSweep::choose(Waiter& waiter) {
    charge(Work::routine);
    // The hand may have reached a buffer while it was on the freelist.
    while (const std::optional<BufferId> buffer = pop_free(waiter)) {
        const BufferState state = descriptors_[*buffer].lock_header(waiter);
        if (state.pins() == 0 && state.usage() == 0 && !state.has(BufferState::hot))
            return Candidate{*buffer, state};
        descriptors_[*buffer].unlock_header(state);
    }

    for (std::size_t pinned_in_a_row = 0; pinned_in_a_row < descriptors_.size();) {
        charge(Work::scan);
        const auto buffer =
            static_cast<BufferId>(control_->hand.fetch_add(1, relaxed) % descriptors_.size());
        const BufferState state = descriptors_[buffer].lock_header(waiter);
        // To look for hot pins is slow, so it waits until the buffer has aged.
        const bool is_pinned =
            state.pins() > 0 ||
            (state.usage() == 0 && state.has(BufferState::hot) && hot_pins_.is_pinned(buffer));
        if (!is_pinned && state.usage() == 0)
            return Candidate{buffer, state.without(BufferState::hot)};
        pinned_in_a_row = is_pinned ? pinned_in_a_row + 1 : 0;
        descriptors_[buffer].unlock_header(is_pinned ? state : state.aged());
    }
    return std::nullopt;
}

void ClockSweep::free(Waiter& waiter, BufferId buffer) {
    const SpinGuard guard(control_->lock, waiter);
    if (descriptors_[buffer].free_link.get() != 0) return;
    descriptors_[buffer].free_link.set(control_->freed.get() + 1);
    control_->freed.set(buffer + 1);
}

std::optional<BufferId> ClockSweep::pop_free(Waiter& waiter) {
    if (control_->freed.racy_get() == 0 && control_->first_unused.racy_get() == descriptors_.size())
        return std::nullopt;

    const SpinGuard guard(control_->lock, waiter);
    if (const std::uint32_t freed = control_->freed.get(); freed != 0) {
        control_->freed.set(std::exchange(descriptors_[freed - 1].free_link.edit(), 0) - 1);
        return freed - 1;
    }
    if (control_->first_unused.get() == descriptors_.size()) return std::nullopt;
    return control_->first_unused.edit()++;
}

}
