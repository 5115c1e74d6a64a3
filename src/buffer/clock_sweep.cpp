#include "pgcontend/buffer/clock_sweep.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

ClockSweep::ClockSweep(Layout& layout, const Settings& settings,
                       std::span<BufferDescriptor> descriptors, const StateProtocol& protocol,
                       const HotPins& hot_pins)
    : descriptors_(descriptors), protocol_(protocol), hot_pins_(hot_pins),
      has_freelist_(chosen_design<BufferStateDesign>(settings).has_freelist),
      freelist_(layout.take_one<Freelist>("buffer_descriptors", {"the list of free buffers"})),
      hand_(chosen_design<ClockSweepDesign>(settings).make(layout, settings)) {}

std::optional<ClockSweep::Candidate> ClockSweep::choose(Waiter& waiter, ClockHand& hand) {
    charge(Work::routine);
    // The hand may have reached a buffer while it was on the freelist.
    while (const std::optional<BufferId> buffer = pop_free(waiter))
        if (const BufferState state = protocol_.visit(descriptors_[*buffer], waiter, false);
            state.is_victim())
            return Candidate{*buffer, state};

    hand.begin_search();
    for (std::size_t pinned_in_a_row = 0; pinned_in_a_row < descriptors_.size();) {
        charge(Work::scan);
        const BufferId buffer = hand.tick();
        BufferState state = protocol_.visit(descriptors_[buffer], waiter, true);
        // To look for hot pins is slow, so it waits until the buffer has aged.
        const bool is_only_hot =
            state.pins() == 0 && state.usage() == 0 && state.has(BufferState::hot);
        const bool is_pinned = state.pins() > 0 || (is_only_hot && !try_to_cool(waiter, buffer));
        if (is_only_hot && !is_pinned) state = protocol_.visit(descriptors_[buffer], waiter, false);
        if (state.is_victim()) return Candidate{buffer, state};
        pinned_in_a_row = is_pinned ? pinned_in_a_row + 1 : 0;
    }
    return std::nullopt;
}

// Removes the hot mark, unless a backend names the buffer.
bool ClockSweep::try_to_cool(Waiter& waiter, BufferId buffer) const {
    const BufferState state = protocol_.lock_header(descriptors_[buffer], waiter);
    const bool is_named = hot_pins_.is_pinned(buffer);
    protocol_.unlock_header(descriptors_[buffer],
                            is_named ? state : state.without(BufferState::hot));
    return !is_named;
}

void ClockSweep::free(Waiter& waiter, BufferId buffer) {
    if (!has_freelist_) return;
    const SpinGuard guard(freelist_->lock, waiter);
    if (descriptors_[buffer].free_link.get() != 0) return;
    descriptors_[buffer].free_link.set(freelist_->freed.get() + 1);
    freelist_->freed.set(buffer + 1);
}

std::optional<BufferId> ClockSweep::pop_free(Waiter& waiter) {
    if (!has_freelist_) return std::nullopt;
    if (freelist_->freed.racy_get() == 0 &&
        freelist_->first_unused.racy_get() == descriptors_.size())
        return std::nullopt;

    const SpinGuard guard(freelist_->lock, waiter);
    if (const std::uint32_t freed = freelist_->freed.get(); freed != 0) {
        freelist_->freed.set(std::exchange(descriptors_[freed - 1].free_link.edit(), 0) - 1);
        return freed - 1;
    }
    if (freelist_->first_unused.get() == descriptors_.size()) return std::nullopt;
    return freelist_->first_unused.edit()++;
}

}
