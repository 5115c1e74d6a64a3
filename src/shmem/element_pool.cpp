#include "pgcontend/shmem/element_pool.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

Element* element_at(std::byte* first, std::size_t index, std::size_t element_bytes) {
    return reinterpret_cast<Element*>(first + index * element_bytes);
}

}

ElementPool::ElementPool(Layout& layout, std::string_view name, std::string_view title,
                         std::size_t element_bytes, std::size_t preallocated, Arena& spare)
    : element_bytes_(element_bytes), share_((preallocated + lists - 1) / lists),
      freelists_(layout.take<Freelist>(name, lists, {"the freelists", {}, title})),
      grown_(layout.take_one<Atomic<std::uint64_t>>(name)),
      preallocated_(
          layout.take<std::byte>(name, share_ * lists * element_bytes, {"the entries", {}, title})),
      spare_(spare) {
    ensure(element_bytes % alignof(Element) == 0, "a hash table's elements would be misaligned");
}

Element* ElementPool::take(Waiter& waiter, std::uint32_t hash, std::uint32_t probes) {
    Element* const element = take_from(waiter, hash % lists);
    return element != nullptr ? element : take_elsewhere(waiter, hash % lists, probes);
}

// Probes are quadratic: steps of 1, 2, 3 and so on, which reach each of 32 lists once.
[[gnu::noinline]] Element* ElementPool::take_elsewhere(Waiter& waiter, std::uint32_t own,
                                                       std::uint32_t probes) {
    for (std::uint32_t step = 1, list = own; step < probes; ++step) {
        list = (list + step) % lists;
        if (Element* const element = take_from(waiter, list)) return element;
    }
    while (grow(waiter, freelists_[own]))
        if (Element* const element = take_from(waiter, own)) return element;
    return borrow(waiter, own);
}

inline Element* ElementPool::take_from(Waiter& waiter, std::uint32_t list) {
    const SpinGuard guard(freelists_[list].lock, waiter);
    Element* const element = pop(list);
    if (element != nullptr) ++freelists_[list].in_use.edit();
    return element;
}

void ElementPool::give_back(Waiter& waiter, Element& element, std::uint32_t hash) {
    Freelist& list = freelists_[hash % lists];
    const SpinGuard guard(list.lock, waiter);
    --list.in_use.edit();
    ++list.chained.edit();
    element.next.set(list.first.get());
    list.first.set(&element);
}

std::uint64_t ElementPool::in_use() const {
    std::uint32_t total = 0;
    for (const Freelist& list : freelists_)
        total += list.in_use.peek();
    return total;
}

std::uint64_t ElementPool::unused_on(std::uint32_t list) const {
    const Freelist& freelist = freelists_[list];
    return share_ - freelist.handed_out.peek() + freelist.chained.peek();
}

// Expects the list's spinlock held.
Element* ElementPool::pop(std::uint32_t list) {
    Freelist& freelist = freelists_[list];
    if (Element* const element = freelist.first.get()) {
        Element* const next = element->next.get();
        freelist.first.set(next);
        --freelist.chained.edit();
        if (next != nullptr) prefetch(next, element_bytes_);
        return element;
    }
    if (freelist.handed_out.get() == share_) return nullptr;
    return element_at(preallocated_.data(), list * share_ + freelist.handed_out.edit()++,
                      element_bytes_);
}

// A batch fills the smallest power of two of bytes that holds 32 elements (choose_nelem_alloc).
bool ElementPool::grow(Waiter& waiter, Freelist& list) {
    const std::size_t count = std::bit_ceil(32 * element_bytes_) / element_bytes_;
    std::byte* const batch = spare_.allocate(waiter, count * element_bytes_);
    if (batch == nullptr) return false;
    grown_->fetch_add(count, relaxed);
    for (std::size_t index = 1; index < count; ++index)
        element_at(batch, index, element_bytes_)
            ->next.set(element_at(batch, index - 1, element_bytes_));

    const SpinGuard guard(list.lock, waiter);
    element_at(batch, 0, element_bytes_)->next.set(list.first.get());
    list.first.set(element_at(batch, count - 1, element_bytes_));
    list.chained.edit() += static_cast<std::uint32_t>(count);
    return true;
}

// Holds one spinlock at a time, so it can miss an element that moves behind it.
Element* ElementPool::borrow(Waiter& waiter, std::uint32_t own) {
    Element* element = nullptr;
    for (std::uint32_t step = 1; step < lists && element == nullptr; ++step) {
        const std::uint32_t other = (own + step) % lists;
        const SpinGuard guard(freelists_[other].lock, waiter);
        element = pop(other);
    }
    if (element != nullptr) {
        const SpinGuard guard(freelists_[own].lock, waiter);
        ++freelists_[own].in_use.edit();
    }
    return element;
}

}
