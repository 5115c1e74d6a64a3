#include "pin_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

bool PinTable::add(PinCount count) {
    PinCount& slot = slots_[find(count.buffer)];
    const bool is_new = slot.pins == 0;
    slot = {count.buffer, slot.pins + count.pins};
    if (is_new && ++size_ > slots_.size() / 2)
        for (const PinCount& moved :
             std::exchange(slots_, std::vector<PinCount>(2 * slots_.size())))
            if (moved.pins > 0) slots_[find(moved.buffer)] = moved;
    return is_new;
}

bool PinTable::remove(BufferId buffer) {
    const std::size_t slot = find(buffer);
    ensure(slots_[slot].pins > 0, "a buffer was unpinned that is not pinned");
    if (--slots_[slot].pins > 0) return false;
    erase(slot);
    return true;
}

std::uint32_t PinTable::extract(BufferId buffer) {
    const std::size_t slot = find(buffer);
    const std::uint32_t pins = slots_[slot].pins;
    if (pins > 0) erase(slot);
    return pins;
}

std::size_t PinTable::home_of(BufferId buffer) const {
    return Random::mix(buffer) & (slots_.size() - 1);
}

std::size_t PinTable::find(BufferId buffer) const {
    charge(Work::probe);
    std::size_t slot = home_of(buffer);
    while (slots_[slot].pins > 0 && slots_[slot].buffer != buffer)
        slot = (slot + 1) & (slots_.size() - 1);
    return slot;
}

// Moves back each later count that a search would otherwise no longer reach.
void PinTable::erase(std::size_t slot) {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t next = (slot + 1) & mask; slots_[next].pins > 0; next = (next + 1) & mask) {
        if (((next - home_of(slots_[next].buffer)) & mask) < ((next - slot) & mask)) continue;
        slots_[slot] = slots_[next];
        slot = next;
    }
    slots_[slot] = {};
    --size_;
}

}
