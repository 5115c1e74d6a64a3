#pragma once

#include "pgcontend/platform/agenda.hpp"
#include "pgcontend/platform/scheduler.hpp"

namespace pgcontend {

// Fibers in virtual time. Each has a clock of its own, and the one that is furthest behind runs.
//
// As it stands, the kernel's code is free: only an atomic operation takes time, a nanosecond, so
// that fibers which race take turns. The model derives from it to charge a machine's costs. The
// host may use the kernel too, for setting up, and never waits.
class EventScheduler : public Scheduler {
public:
    // The kernel takes a zero Instant for one that has not happened.
    static constexpr Instant epoch{std::chrono::seconds(1)};

    // These are for the host. A fiber starts now.
    Fibers::Id spawn(std::function<void()> body);
    // For that time or that many turns, whichever ends first. False, and no time passes, if every
    // fiber has finished or sleeps for good.
    bool run_for(Duration time, std::uint64_t turns = UINT64_MAX);
    // Until the time `limit`, or with none until no fiber can go on. True if all have finished.
    bool run(Instant limit = never);

    void access(const void*, std::size_t, Access, std::memory_order) override;
    void fence(std::memory_order) override {}
    void pause() override { sleep(Duration(1)); }
    void sleep(Duration time) override;
    bool park(Channel&, Instant deadline) override;
    void unpark(Channel&) override;
    Instant now() const override { return epoch + to_duration(time_); }
    void compute(Duration time) override { sleep(time); }
    void charge(Work, std::size_t) override {}

protected:
    bool in_host() const { return fibers_.current() == Fibers::host; }
    // Returns once the current fiber is first on the agenda.
    void follow_agenda() {
        fibers_.switch_to(agenda_.first());
        resume();
    }
    // Puts the current fiber on the agenda at `time`, and follows that.
    void yield_until(Ticks time) {
        if (--turns_left_ == 0) [[unlikely]]
            agenda_.schedule(Fibers::host, std::min(time_, agenda_.time_of(Fibers::host)));
        agenda_.schedule(fibers_.current(), time);
        follow_agenda();
    }
    void wake(Fibers::Id sleeper, Ticks latency) {
        agenda_.schedule(sleeper, std::min(agenda_.time_of(sleeper), time_ + latency));
    }

    // Called in a fiber, or in the host, whenever it gets control.
    virtual void resume() { time_ = agenda_.first_time(); }
    // Sleeps. wake() may bring the time forward.
    virtual void block_until(Ticks time) { yield_until(time); }

    Fibers fibers_;
    Agenda agenda_;
    Ticks time_ = 0; // The current fiber's.

private:
    std::size_t unfinished_ = 0;
    std::uint64_t turns_left_ = 0; // Until the host looks again.
};

}
