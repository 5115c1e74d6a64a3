#include "pgcontend/platform/event_scheduler.hpp"

namespace pgcontend {

Fibers::Id EventScheduler::spawn(std::function<void()> body) {
    const Fibers::Id fiber = fibers_.spawn([this, run = std::move(body)] {
        resume();
        run();
        --unfinished_;
        agenda_.schedule(fibers_.current(), Agenda::unscheduled);
    });
    ++unfinished_;
    agenda_.schedule(fiber, time_);
    return fiber;
}

bool EventScheduler::run_for(Duration time, std::uint64_t turns) {
    agenda_.schedule(Fibers::host, Agenda::unscheduled);
    if (agenda_.first_time() == Agenda::unscheduled) return false;
    turns_left_ = turns;
    agenda_.schedule(Fibers::host, time_ + to_ticks(time));
    // A fiber that finishes comes back here, whoever is next.
    while (agenda_.first() != Fibers::host)
        fibers_.switch_to(agenda_.first());
    resume();
    return true;
}

bool EventScheduler::run(Instant limit) {
    if (limit == never) {
        do
            agenda_.schedule(Fibers::host, Agenda::unscheduled);
        while (run_for(to_duration(std::min(agenda_.first_time(), INT64_MAX / 2) - time_) +
                       std::chrono::milliseconds(1)));
    } else if (limit > now() && !run_for(limit - now())) {
        time_ = to_ticks(limit - epoch);
    }
    return unfinished_ == 0;
}

void EventScheduler::access(const void*, std::size_t, Access access, std::memory_order) {
    if (access >= Access::load) pause();
}

void EventScheduler::sleep(Duration time) {
    if (!in_host()) block_until(time_ + to_ticks(time));
}

bool EventScheduler::park(Channel& channel, Instant deadline) {
    return channel.wait(fibers_.current(), [&] {
        if (in_host()) return;
        block_until(deadline == never ? Agenda::unscheduled
                                      : std::max(time_, to_ticks(deadline - epoch)));
    });
}

void EventScheduler::unpark(Channel& channel) {
    if (const Fibers::Id sleeper = channel.post(); sleeper != Fibers::host) wake(sleeper, 0);
}

}
