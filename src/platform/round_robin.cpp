#include "pgcontend/platform/round_robin.hpp"

#include <algorithm>

namespace pgcontend {

Fibers::Id RoundRobin::spawn(std::function<void()> body) {
    resume_at_.push_back(now_);
    return fibers_.spawn(std::move(body));
}

bool RoundRobin::run(Instant limit) {
    for (;;) {
        const Instant first = std::ranges::min(resume_at_);
        if (first == never || first > std::max(limit, now_)) break;
        now_ = std::max(now_, first);
        for (Fibers::Id fiber = 1; fiber < resume_at_.size(); ++fiber) {
            if (resume_at_[fiber] > now_) continue;
            resume_at_[fiber] = never;
            now_ += Duration(1);
            fibers_.switch_to(fiber);
        }
        if (now_ > limit) break;
    }
    if (limit != never) now_ = std::max(now_, limit);
    for (Fibers::Id fiber = 1; fiber < resume_at_.size(); ++fiber)
        if (!fibers_.is_finished(fiber)) return false;
    return true;
}

void RoundRobin::access(const void*, std::size_t, Access access, std::memory_order) {
    if (access >= Access::load) yield_until(now_);
}

bool RoundRobin::park(Channel& channel, Instant deadline) {
    if (channel.posts == 0) {
        channel.sleeper = fibers_.current();
        yield_until(deadline);
        channel.sleeper = Fibers::host;
    }
    if (channel.posts == 0) return false;
    --channel.posts;
    return true;
}

void RoundRobin::unpark(Channel& channel) {
    ++channel.posts;
    if (channel.sleeper != Fibers::host) resume_at_[channel.sleeper] = now_;
}

// The host may use the kernel too, for setting up, and never waits.
void RoundRobin::yield_until(Instant time) {
    if (fibers_.current() == Fibers::host) return;
    resume_at_[fibers_.current()] = time;
    fibers_.switch_to(Fibers::host);
}

}
