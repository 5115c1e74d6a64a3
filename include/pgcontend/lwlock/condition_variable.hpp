#pragma once

#include "pgcontend/lwlock/slot_list.hpp"
#include "pgcontend/lwlock/spinlock.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// To lose no signal: prepare(), test the condition, Waiter::wait() if it is false, and cancel().
class ConditionVariable {
public:
    void prepare(Waiter& waiter);
    void cancel(Waiter& waiter);

    template <class Condition>
    void await(Waiter& waiter, WaitEvent event, Condition holds) {
        const TimedWait wait(waiter, event);
        for (prepare(waiter); !holds(); prepare(waiter))
            waiter.wait();
        cancel(waiter);
    }

    // Wakes the backend that has waited longest. False if there is none.
    bool signal(Waiter& waiter);
    void broadcast(Waiter& waiter);

private:
    SpinLock lock_;
    SlotList<&WaitSlot::condition_link> waiters_;
    Shared<std::uint32_t> count_;
};
static_assert(sizeof(ConditionVariable) == 16);

}
