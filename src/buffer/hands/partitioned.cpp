// Each range of buffers has a hand of its own. A backend begins each search in the next range, so
// that all of them age alike however few backends evict, and moves on after a lap of one.

#include "pgcontend/buffer/clock_hand.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const DesignSetting clock_partitions{
    types::integer(1, 1024),
    {.key = "clock_partitions", .initial = "16", .help = "ranges of buffers, each with a hand."}};

class Partitioned final : public ClockHand {
public:
    Partitioned(Layout& layout, const Settings& settings)
        : buffers_(settings.shared_buffers),
          partitions_(
              std::min(static_cast<std::uint64_t>(clock_partitions.of(settings)), buffers_)),
          hands_(layout.take<Hand>("buffer_descriptors", partitions_, {"the clock hands"})) {}

    std::unique_ptr<ClockHand> attach(Slot owner) const override {
        auto attached = std::make_unique<Partitioned>(*this);
        attached->partition_ = owner % partitions_;
        return attached;
    }

    void begin_search() override { ticks_left_ = 0; }

    BufferId tick() override {
        if (ticks_left_ == 0) {
            partition_ = (partition_ + 1) % partitions_;
            ticks_left_ = size_of(partition_);
        }
        --ticks_left_;
        const std::uint64_t ticks = hands_[partition_].ticks.fetch_add(1, relaxed);
        return static_cast<BufferId>(first_of(partition_) + ticks % size_of(partition_));
    }

private:
    struct alignas(padded_line_bytes) Hand {
        Atomic<std::uint64_t> ticks;
    };

    std::uint64_t first_of(std::uint64_t partition) const {
        return partition * buffers_ / partitions_;
    }
    std::uint64_t size_of(std::uint64_t partition) const {
        return first_of(partition + 1) - first_of(partition);
    }

    std::uint64_t buffers_;
    std::uint64_t partitions_;
    std::span<Hand> hands_;
    std::uint64_t partition_ = 0;
    std::uint64_t ticks_left_ = 0;
};

const Declared<ClockSweepDesign> design{{.name = "partitioned",
                                         .help = "a hand for each range of buffers",
                                         .position = 3,
                                         .settings = {&clock_partitions},
                                         .sizes = {{&clock_partitions, 3}},
                                         .tests = {"clock_partitions=3"}},
                                        {.make = construct<Partitioned>}};

}

}
