// PostgreSQL's: all backends advance one counter, so every tick moves its cache line.

#include "pgcontend/buffer/clock_hand.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class OneHand final : public ClockHand {
public:
    OneHand(Layout& layout, const Settings& settings)
        : buffers_(settings.shared_buffers),
          hand_(layout.take_one<Atomic<std::uint64_t>>("buffer_descriptors", {"the clock hand"})) {}

    std::unique_ptr<ClockHand> attach(Slot) const override {
        return std::make_unique<OneHand>(*this);
    }

    BufferId tick() override {
        return static_cast<BufferId>(hand_->fetch_add(1, relaxed) % buffers_);
    }

private:
    std::uint64_t buffers_;
    Atomic<std::uint64_t>* hand_;
};

const Declared<ClockSweepDesign> design{
    {.name = "one_hand", .help = "one shared hand", .position = 1}, {.make = construct<OneHand>}};

}

}
