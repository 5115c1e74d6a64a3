// Robert Haas's proposal: a full array is emptied into the hash table. Pins that are held for long
// all leave at once, and the array is free for those that come and go.

#include "designs.hpp"
#include "pin_array.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class SpillAllPins final : public PinArray {
public:
    using PinArray::PinArray;

private:
    PinCount& make_room() override {
        for (PinCount& entry : array_)
            spill(entry);
        return array_.front();
    }
};

}

std::unique_ptr<PinTracker> make_spill_all_pins(const Settings& settings,
                                                BufferCounters& counters) {
    return std::make_unique<SpillAllPins>(settings, counters);
}

}
