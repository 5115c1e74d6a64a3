// Simon Riggs's proposal: the array is kept in the order of pinning, latest first, since the last
// buffer pinned is likely the next unpinned. The price is that a pin moves entries.

#include "designs.hpp"
#include "pin_array.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class LruPins final : public PinArray {
public:
    using PinArray::PinArray;

    bool add(BufferId buffer) override {
        PinCount& entry = entry_for(buffer);
        const PinCount latest{buffer, entry.pins + 1};
        charge(Work::scan, static_cast<std::size_t>(&entry - array_.data()));
        std::move_backward(array_.data(), &entry, &entry + 1);
        array_.front() = latest;
        return latest.pins == 1;
    }

private:
    PinCount& make_room() override { return spill(array_.back()); }
};

}

std::unique_ptr<PinTracker> make_lru_pins(const Settings& settings, BufferCounters& counters) {
    return std::make_unique<LruPins>(settings, counters);
}

}
