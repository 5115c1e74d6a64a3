#pragma once

#include "pgcontend/buffer/buffer_pool.hpp"
#include "pgcontend/buffer/claim.hpp"
#include "pgcontend/buffer/pin_tracker.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's pins. A pin only keeps a buffer from being reused.
class Pins {
public:
    Pins(BufferPool& pool, Waiter& waiter, const Settings& settings, BufferCounters& counters)
        : descriptors_(pool.descriptors), protocol_(*pool.protocol), waiter_(waiter),
          counters_(counters),
          tracker_(chosen_design<PinTrackingDesign>(settings).make(settings, counters)) {}

    // Expects the page's mapping partition held, or the buffer could be reused first.
    Claim pin(BufferId buffer) {
        BufferDescriptor& descriptor = descriptors_[buffer];
        if (!tracker_->add(buffer)) return claim(buffer, descriptor.state.load(acquiring));

        // Backends are too few to fill the count, but their pins are not, if each is counted.
        const auto is_full = [](BufferState state) {
            return state.pins() == BufferState::max_pins;
        };
        const BufferState before = descriptor.update(waiter_, [&](BufferState state) {
            return is_full(state) ? state : state.pinned().used();
        });
        if (!is_full(before)) [[likely]]
            return claim(buffer, before);
        tracker_->remove(buffer);
        return {Claim::too_many_pins};
    }

    // Needs no LWLock, and so may pin any page. With `marks_hot`, marks a buffer in frequent use.
    bool pin_if_valid(BufferId buffer, bool marks_hot) {
        const auto admits = [](BufferState state) {
            return state.has(BufferState::valid) && state.pins() < BufferState::max_pins;
        };
        const bool is_first = tracker_->add(buffer);
        BufferDescriptor& descriptor = descriptors_[buffer];
        const BufferState before =
            !is_first
                ? descriptor.state.load(acquiring)
                : descriptor.update(waiter_, [&](BufferState state) {
                      if (!admits(state)) return state;
                      const bool is_hot = marks_hot && state.usage() == BufferState::max_usage;
                      return is_hot ? state.pinned().with(BufferState::hot) : state.pinned().used();
                  });
        if (admits(before))
            count_pin();
        else
            tracker_->remove(buffer);
        return admits(before);
    }

    // Takes over the clock sweep's pin.
    void adopt(BufferId buffer) {
        count_pin();
        tracker_->add(buffer);
    }

    void unpin(BufferId buffer) {
        --held_;
        if (tracker_->remove(buffer)) protocol_.unpin(descriptors_[buffer], waiter_);
    }

    // Also gives up a shared content lock.
    void unlock_and_unpin(BufferId buffer) {
        --held_;
        if (tracker_->remove(buffer))
            protocol_.unlock_and_unpin(descriptors_[buffer], waiter_);
        else
            protocol_.unlock_content(descriptors_[buffer], waiter_, LWLockMode::shared);
    }

    std::uint64_t held() const { return held_; }
    const PinTracker& tracker() const { return *tracker_; }

private:
    void count_pin() { counters_.peak_pins = std::max(counters_.peak_pins, ++held_); }
    Claim claim(BufferId buffer, BufferState state) {
        count_pin();
        return {state.has(BufferState::valid) ? Claim::valid : Claim::unread, buffer};
    }

    std::span<BufferDescriptor> descriptors_;
    const StateProtocol& protocol_;
    Waiter& waiter_;
    BufferCounters& counters_;
    std::unique_ptr<PinTracker> tracker_;
    std::uint64_t held_ = 0;
};

}
