#include "pgcontend/lwlock/spinlock.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

constexpr unsigned fewest_spins = 10;
constexpr unsigned most_spins = 1000;
constexpr Duration shortest_sleep = std::chrono::milliseconds(1);
constexpr Duration longest_sleep = std::chrono::seconds(1);

}

SpinDelay::~SpinDelay() {
    unsigned& spins = waiter_.spins_per_delay_;
    const bool slept = next_sleep_ != Duration::zero();
    spins = std::clamp(slept ? spins - 1 : spins + 100, fewest_spins, most_spins);
}

void SpinDelay::operator()() {
    pause();
    if (++spins_ < waiter_.spins_per_delay_) return;
    spins_ = 0;
    if (next_sleep_ == Duration::zero() || next_sleep_ > longest_sleep)
        next_sleep_ = shortest_sleep;
    const TimedWait wait(waiter_, "Timeout:SpinDelay"_wait);
    sleep(next_sleep_);
    next_sleep_ += std::chrono::round<Duration>(next_sleep_ * waiter_.random().fraction());
}

void SpinLock::spin(Waiter& waiter) {
    SpinDelay delay(waiter);
    while (held_.load(relaxed) != 0 || held_.exchange(1, acquiring) != 0)
        delay();
}

}
