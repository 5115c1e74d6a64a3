#include "pgcontend/backend/pooler.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

bool is_due_later(const Shared<Client>& a, const Shared<Client>& b) {
    return a.get().due > b.get().due;
}

}

Pooler::Pooler(Layout& layout, std::uint32_t clients)
    : control_(layout.take_one<Control>("pooler")),
      heap_(layout.take<Shared<Client>>("pooler", clients)) {}

std::optional<Client> Pooler::exchange(Waiter& waiter, const std::optional<Client>& served) {
    std::optional<Client> next;
    Instant own_alarm = never;
    bool has_waited = false;

    control_->lwlock.acquire(waiter, LWLockMode::exclusive, "Client:ClientRead"_wait);
    if (served) push(*served);
    while (control_->size.get() > 0 && !waiter.is_interrupted()) {
        const Instant first_due = heap_[0].get().due;
        if (first_due <= now()) {
            next = pop();
            break;
        }
        own_alarm = needs_alarm() ? first_due : never;
        if (own_alarm != never) control_->alarm.set(own_alarm);
        control_->idle.prepare(waiter);
        has_waited = true;

        control_->lwlock.release(waiter, LWLockMode::exclusive);
        waiter.wait(own_alarm);
        control_->lwlock.acquire(waiter, LWLockMode::exclusive, "Client:ClientRead"_wait);
        if (control_->alarm.get() == own_alarm) control_->alarm.set(std::nullopt);
    }
    const bool pass_on = !next || (control_->size.get() > 0 && needs_alarm());
    if (has_waited) control_->idle.cancel(waiter);
    control_->lwlock.release(waiter, LWLockMode::exclusive);

    if (pass_on) control_->idle.signal(waiter);
    return next;
}

bool Pooler::needs_alarm() const {
    return heap_[0].get().due < control_->alarm.get().value_or(never);
}

void Pooler::push(const Client& client) {
    if (client.due == never) return;
    const std::span<Shared<Client>> heap = heap_.first(++control_->size.edit());
    heap.back().set(client);
    std::ranges::push_heap(heap, is_due_later);
}

Client Pooler::pop() {
    const std::span<Shared<Client>> heap = heap_.first(control_->size.edit()--);
    std::ranges::pop_heap(heap, is_due_later);
    return heap.back().get();
}

}
