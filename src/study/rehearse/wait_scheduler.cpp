#include "wait_scheduler.hpp"

#include <algorithm>

namespace pgcontend::rehearse {

WaitScheduler::WaitScheduler(std::uint32_t processors) {
    for (std::uint32_t processor = 0; processor < processors; ++processor)
        processors_.push(epoch);
}

void WaitScheduler::spawn(std::function<void()> body) {
    tickets_.push_back(0);
    schedule(fibers_.spawn(std::move(body)), now_);
}

void WaitScheduler::run_until(Instant limit) {
    follow_agenda(limit);
    now_ = limit;
}

void WaitScheduler::finish() {
    follow_agenda(never);
}

void WaitScheduler::follow_agenda(Instant limit) {
    limit_ = limit;
    while (!agenda_.empty() && agenda_.top().time <= limit) {
        const Turn turn = agenda_.top();
        agenda_.pop();
        if (turn.ticket != tickets_[turn.fiber]) continue;
        now_ = turn.time;
        fibers_.switch_to(turn.fiber);
    }
}

bool WaitScheduler::park(Channel& channel, Instant deadline) {
    if (channel.posts == 0) {
        around_park(channel);
        channel.sleeper = fibers_.current();
        yield_until(std::max(deadline, now_));
        channel.sleeper = Fibers::host;
        around_park(channel);
    }
    if (channel.posts == 0) return false;
    --channel.posts;
    return true;
}

void WaitScheduler::unpark(Channel& channel) {
    ++channel.posts;
    const Fibers::Id sleeper = std::exchange(channel.sleeper, Fibers::host);
    if (sleeper != Fibers::host) schedule(sleeper, now_);
}

void WaitScheduler::compute(Duration time) {
    if (processors_.empty()) return sleep(time);
    const Instant done = std::max(processors_.top(), now_) + time;
    processors_.pop();
    processors_.push(done);
    yield_until(done);
}

void WaitScheduler::schedule(Fibers::Id fiber, Instant time) {
    tickets_[fiber] = ++last_ticket_;
    if (time != never) agenda_.push({time, last_ticket_, fiber});
}

// The host uses the kernel too, for setting up, and never waits.
void WaitScheduler::yield_until(Instant time) {
    if (fibers_.current() == Fibers::host) return;
    if (time != never && time <= limit_ && (agenda_.empty() || time < agenda_.top().time)) {
        now_ = time;
        return;
    }
    schedule(fibers_.current(), time);
    fibers_.switch_to(Fibers::host);
}

}
