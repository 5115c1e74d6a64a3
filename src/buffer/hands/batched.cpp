// A backend advances the shared hand by a batch of buffers, and then visits those on its own. The
// hand's line moves once a batch, and a backend that is idle delays the ageing of what it has left.

#include "pgcontend/buffer/clock_hand.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const DesignSetting clock_batch{types::integer(1, 65'536),
                                {.key = "clock_batch",
                                 .initial = "64",
                                 .help = "buffers that a backend takes from the hand at once."}};

class Batched final : public ClockHand {
public:
    Batched(Layout& layout, const Settings& settings)
        : buffers_(settings.shared_buffers),
          batch_(static_cast<std::uint64_t>(clock_batch.of(settings))),
          hand_(layout.take_one<Atomic<std::uint64_t>>("buffer_descriptors", {"the clock hand"})) {}

    std::unique_ptr<ClockHand> attach(Slot) const override {
        return std::make_unique<Batched>(*this);
    }

    BufferId tick() override {
        if (next_ == end_) {
            next_ = hand_->fetch_add(batch_, relaxed);
            end_ = next_ + batch_;
        }
        return static_cast<BufferId>(next_++ % buffers_);
    }

private:
    std::uint64_t buffers_;
    std::uint64_t batch_;
    Atomic<std::uint64_t>* hand_;
    std::uint64_t next_ = 0;
    std::uint64_t end_ = 0;
};

const Declared<ClockSweepDesign> design{{.name = "batched",
                                         .help = "the hand is taken in batches",
                                         .position = 2,
                                         .settings = {&clock_batch},
                                         .sizes = {{&clock_batch, 3}},
                                         .tests = {"clock_batch=4"}},
                                        {.make = construct<Batched>}};

}

}
