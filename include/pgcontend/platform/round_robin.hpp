#pragma once

#include "pgcontend/platform/fibers.hpp"
#include "pgcontend/platform/scheduler.hpp"

namespace pgcontend {

// The plainest scheduler: fibers take turns, one atomic operation each. A turn takes a nanosecond,
// and when every fiber waits, the clock jumps to the first deadline.
class RoundRobin : public Scheduler {
public:
    Fibers::Id spawn(std::function<void()> body);

    // Runs until no fiber can go on by the time `limit`. True if all of them have finished.
    bool run(Instant limit = never);

    void access(const void*, std::size_t, Access, std::memory_order) override;
    void fence(std::memory_order) override {}
    void pause() override { yield_until(now_); }
    void sleep(Duration time) override { yield_until(now_ + time); }
    bool park(Channel&, Instant deadline) override;
    void unpark(Channel&) override;
    Instant now() const override { return now_; }
    void compute(Duration time) override { sleep(time); }
    void charge(Work, std::size_t) override {}

private:
    void yield_until(Instant time);

    Fibers fibers_;
    std::vector<Instant> resume_at_{never}; // By fiber.
    Instant now_{std::chrono::seconds(1)};
};

}
