#pragma once

#include "pgcontend/buffer/buffer_pool.hpp"
#include "pgcontend/buffer/pin_tracker.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's pins. A pin only keeps a buffer from being reused.
class Pins {
public:
    Pins(BufferPool& pool, Waiter& waiter, const Settings& settings, BufferCounters& counters)
        : descriptors_(pool.descriptors), waiter_(waiter), counters_(counters),
          tracker_(make_pin_tracker(settings, counters)) {}

    // Expects the page's mapping partition held, or the buffer could be reused first. True if the
    // page has been read.
    bool pin(BufferId buffer) {
        count_pin();
        BufferDescriptor& descriptor = descriptors_[buffer];
        if (!tracker_->add(buffer)) return descriptor.state.load(acquiring).has(BufferState::valid);
        return descriptor.update(waiter_, [](BufferState state) { return state.pinned().used(); })
            .has(BufferState::valid);
    }

    // Pins what the clock sweep chose, without counting a use, and unlocks its header.
    void pin_candidate(ClockSweep::Candidate candidate) {
        descriptors_[candidate.buffer].unlock_header(candidate.state.pinned());
        count_pin();
        tracker_->add(candidate.buffer);
    }

    void unpin(BufferId buffer) {
        --held_;
        if (tracker_->remove(buffer))
            descriptors_[buffer].update(waiter_,
                                        [](BufferState state) { return state.unpinned(); });
    }

    std::uint64_t held() const { return held_; }
    const PinTracker& tracker() const { return *tracker_; }

private:
    void count_pin() { counters_.peak_pins = std::max(counters_.peak_pins, ++held_); }

    std::span<BufferDescriptor> descriptors_;
    Waiter& waiter_;
    BufferCounters& counters_;
    std::unique_ptr<PinTracker> tracker_;
    std::uint64_t held_ = 0;
};

}
