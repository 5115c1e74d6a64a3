#pragma once

#include "pgcontend/platform/fibers.hpp"
#include "pgcontend/platform/scheduler.hpp"

#include <queue>

namespace pgcontend::rehearse {

// Switches only when a fiber waits or computes, and the kernel's own code takes no time. Nobody
// does either under a latch of the lock table, so the table is whole at every switch.
class WaitScheduler final : public Scheduler {
public:
    // The kernel takes a zero Instant for one that has not happened.
    static constexpr Instant epoch{std::chrono::seconds(1)};

    // With no processors, computing never waits for one.
    explicit WaitScheduler(std::uint32_t processors);

    // Called as a fiber goes to sleep on a channel, and again as it wakes.
    std::function<void(const Channel&)> around_park = [](const Channel&) {};

    void spawn(std::function<void()> body);
    // These are for the host.
    void run_until(Instant limit);
    void finish();

    Duration elapsed() const { return now_ - epoch; }

    void access(const void*, std::size_t, Access, std::memory_order) override {}
    void fence(std::memory_order) override {}
    void pause() override { sleep(std::chrono::microseconds(1)); }
    void sleep(Duration time) override { yield_until(now_ + time); }
    bool park(Channel&, Instant deadline) override;
    void unpark(Channel&) override;
    Instant now() const override { return now_; }
    void compute(Duration time) override;
    void charge(Work, std::size_t) override {}

private:
    struct Turn {
        Instant time;
        std::uint64_t ticket; // Breaks ties, first come first served.
        Fibers::Id fiber;

        auto operator<=>(const Turn&) const = default;
    };
    template <class T>
    using Earliest = std::priority_queue<T, std::vector<T>, std::greater<>>;

    void schedule(Fibers::Id fiber, Instant time);
    void yield_until(Instant time);
    void follow_agenda(Instant limit);

    Fibers fibers_;
    Earliest<Turn> agenda_;
    std::vector<std::uint64_t> tickets_{0}; // By fiber. A turn with any other is out of date.
    std::uint64_t last_ticket_ = 0;
    Earliest<Instant> processors_; // When each is next free.
    Instant now_ = epoch;
    Instant limit_ = epoch;
};

}
