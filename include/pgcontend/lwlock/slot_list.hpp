#pragma once

#include "pgcontend/lwlock/waiter.hpp"

#include <optional>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A list of backends in eight bytes, linked through the given member of their slots (proclist).
template <SlotLink WaitSlot::*link>
class SlotList {
public:
    using Slots = std::span<WaitSlot>;

    bool empty() const { return head_.get() == 0; }
    std::optional<Slot> front() const { return decode(head_.get()); }
    static std::optional<Slot> after(Slots slots, Slot slot) {
        return decode((slots[slot].*link).next.get());
    }

    void push_back(Slots slots, Slot slot) { insert(slots, slot, tail_.get(), 0); }
    void push_front(Slots slots, Slot slot) { insert(slots, slot, 0, head_.get()); }

    void erase(Slots slots, Slot slot) {
        const std::uint32_t previous = (slots[slot].*link).previous.get();
        const std::uint32_t next = (slots[slot].*link).next.get();
        next_of(slots, previous).set(next);
        previous_of(slots, next).set(previous);
    }

private:
    static std::optional<Slot> decode(std::uint32_t stored) {
        return stored == 0 ? std::nullopt : std::optional(stored - 1);
    }

    Shared<std::uint32_t>& next_of(Slots slots, std::uint32_t stored) {
        return stored == 0 ? head_ : (slots[stored - 1].*link).next;
    }
    Shared<std::uint32_t>& previous_of(Slots slots, std::uint32_t stored) {
        return stored == 0 ? tail_ : (slots[stored - 1].*link).previous;
    }

    void insert(Slots slots, Slot slot, std::uint32_t previous, std::uint32_t next) {
        (slots[slot].*link).previous.set(previous);
        (slots[slot].*link).next.set(next);
        next_of(slots, previous).set(slot + 1);
        previous_of(slots, next).set(slot + 1);
    }

    Shared<std::uint32_t> head_;
    Shared<std::uint32_t> tail_;
};

}
