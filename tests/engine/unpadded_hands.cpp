#include "pgcontend/buffer/clock_hand.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// A planted false sharing: each backend has a hand of its own, but no padding.
class UnpaddedHands final : public ClockHand {
public:
    UnpaddedHands(Layout& layout, const Settings& settings)
        : buffers_(settings.shared_buffers),
          hands_(layout.take<Hand>("buffer_descriptors", settings.max_backends())) {}

    std::unique_ptr<ClockHand> attach(Slot owner) const override {
        auto attached = std::make_unique<UnpaddedHands>(*this);
        attached->own_ = owner;
        return attached;
    }
    BufferId tick() override {
        return static_cast<BufferId>(
            (std::uint64_t{own_} * 997 + hands_[own_].ticks.fetch_add(1, relaxed)) % buffers_);
    }

private:
    struct Hand {
        Atomic<std::uint64_t> ticks;
    };

    std::uint64_t buffers_;
    std::span<Hand> hands_;
    Slot own_ = 0;
};

const Declared<ClockSweepDesign> unpadded{{.name = "unpadded", .help = "for a test"},
                                          {.make = construct<UnpaddedHands>}};

}

}
