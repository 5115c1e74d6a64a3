#pragma once

#include "pgcontend/buffer/hot_pins.hpp"
#include "pgcontend/shmem/layout.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Chooses the buffer to reuse (StrategyGetBuffer): a free one, or else the first that the clock
// hand finds unpinned and unused.
class ClockSweep {
public:
    ClockSweep(Layout& layout, std::span<BufferDescriptor> descriptors, const HotPins& hot_pins)
        : descriptors_(descriptors), hot_pins_(hot_pins),
          control_(layout.take_one<Control>("buffer_descriptors")) {}

    struct Candidate {
        BufferId buffer;
        BufferState state; // Its header is locked.
    };
    // Nothing if every buffer is pinned.
    std::optional<Candidate> choose(Waiter& waiter);

    void free(Waiter& waiter, BufferId buffer);

    // For checks at rest: no buffer from this one on has ever been chosen.
    BufferId first_unused() const { return control_->first_unused.peek(); }

private:
    // The freelist is the buffers that were freed, then those never used. A descriptor's free_link
    // is zero off the list, and on it one more than what `freed` was before.
    struct Control {
        SpinLock lock;
        Shared<std::uint32_t> freed; // The last buffer freed, plus one.
        Shared<std::uint32_t> first_unused;
        Atomic<std::uint64_t> hand;
    };

    std::optional<BufferId> pop_free(Waiter& waiter);

    std::span<BufferDescriptor> descriptors_;
    const HotPins& hot_pins_;
    Control* control_;
};

}
