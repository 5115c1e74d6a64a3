#include "pin_array.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

bool PinArray::remove(BufferId buffer) {
    PinCount* const entry = find(buffer);
    if (entry == nullptr) return overflow_.remove(buffer);
    if (--entry->pins > 0) return false;
    *entry = {};
    return true;
}

bool PinArray::has_any() const {
    charge(Work::scan, array_.size());
    return !overflow_.empty() || std::ranges::any_of(array_, &PinCount::pins);
}

PinCount& PinArray::spill(PinCount& entry) {
    ++counters_.pin_overflows;
    mark_reached(array_overflow.name);
    overflow_.add(std::exchange(entry, {}));
    return entry;
}

}
