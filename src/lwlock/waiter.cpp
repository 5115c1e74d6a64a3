#include "pgcontend/lwlock/waiter.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

void WaitSlot::open() {
    open_channel(semaphore);
    open_channel(latch);
}

void WaitSlot::interrupt() {
    interrupted.store(1, releasing);
    unpark(latch);
}

bool Waiter::wait_until(Instant time) const {
    while (!is_interrupted()) {
        if (now() >= time) return true;
        wait(time);
    }
    return false;
}

TimedWait::TimedWait(Waiter& waiter, WaitEvent event)
    : waiter_(waiter), event_(event), outer_event_(std::exchange(waiter.own().event, event)),
      start_(now()), waited_before_(waiter.time_waited_) {
    if (waiter.on_wait) waiter.on_wait(event, true);
}

TimedWait::~TimedWait() {
    const Duration nested = waiter_.time_waited_ - waited_before_;
    const Duration own = now() - start_ - nested;
    WaitCount& counter = waiter_.counters_[static_cast<std::size_t>(event_)];
    ++counter.count;
    counter.time += own;
    waiter_.time_waited_ += own;
    waiter_.own().event = outer_event_;
    if (waiter_.on_wait) waiter_.on_wait(event_, false);
}

}
