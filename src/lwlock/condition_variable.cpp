#include "pgcontend/lwlock/condition_variable.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

void ConditionVariable::prepare(Waiter& waiter) {
    const SpinGuard guard(lock_, waiter);
    if (std::exchange(waiter.own().awaits_condition.edit(), true)) return;
    waiters_.push_back(waiter.slots(), waiter.slot());
    ++count_.edit();
}

void ConditionVariable::cancel(Waiter& waiter) {
    const SpinGuard guard(lock_, waiter);
    if (!std::exchange(waiter.own().awaits_condition.edit(), false)) return;
    waiters_.erase(waiter.slots(), waiter.slot());
    --count_.edit();
}

bool ConditionVariable::signal(Waiter& waiter) {
    std::optional<Slot> first;
    {
        const SpinGuard guard(lock_, waiter);
        first = waiters_.front();
        if (!first) return false;
        waiters_.erase(waiter.slots(), *first);
        waiter.slots()[*first].awaits_condition.set(false);
        --count_.edit();
    }
    waiter.wake(*first);
    return true;
}

// The waiters are counted first: one that wakes may rejoin at the tail, so the list may never
// empty.
void ConditionVariable::broadcast(Waiter& waiter) {
    std::uint32_t count = 0;
    {
        const SpinGuard guard(lock_, waiter);
        count = count_.get();
    }
    while (count > 0 && signal(waiter))
        --count;
}

}
