#pragma once

#include "pgcontend/buffer/clock_hand.hpp"
#include "pgcontend/buffer/hot_pins.hpp"
#include "pgcontend/buffer/state_protocol.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Chooses the buffer to reuse (StrategyGetBuffer): a free one, or else the first that the clock
// hand finds unpinned and unused.
class ClockSweep {
public:
    ClockSweep(Layout& layout, const Settings& settings, std::span<BufferDescriptor> descriptors,
               const StateProtocol& protocol, const HotPins& hot_pins);

    std::unique_ptr<ClockHand> hand_for(Slot owner) const { return hand_->attach(owner); }

    struct Candidate {
        BufferId buffer;
        BufferState state; // Just before it was pinned.
    };
    // It is pinned, though no tracker knows that yet. Nothing if every buffer is pinned.
    std::optional<Candidate> choose(Waiter& waiter, ClockHand& hand);

    void free(Waiter& waiter, BufferId buffer);

    // For checks at rest: no buffer from this one on has ever been chosen.
    std::size_t first_unused() const {
        return has_freelist_ ? freelist_->first_unused.peek() : descriptors_.size();
    }

private:
    // The buffers that were freed, then those never used. A descriptor's free_link is zero off the
    // list, and on it one more than what `freed` was before.
    struct Freelist {
        SpinLock lock;
        Shared<std::uint32_t> freed; // The last buffer freed, plus one.
        Shared<std::uint32_t> first_unused;
    };

    std::optional<BufferId> pop_free(Waiter& waiter);
    bool try_to_cool(Waiter& waiter, BufferId buffer) const;

    std::span<BufferDescriptor> descriptors_;
    const StateProtocol& protocol_;
    const HotPins& hot_pins_;
    bool has_freelist_;
    Freelist* freelist_;
    std::unique_ptr<const ClockHand> hand_;
};

}
