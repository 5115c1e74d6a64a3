// PostgreSQL since 9.5 (Andres Freund): a full array gives up its entries in turn.

#include "designs.hpp"
#include "pin_array.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class ArrayHashPins final : public PinArray {
public:
    using PinArray::PinArray;

private:
    PinCount& make_room() override { return spill(array_[clock_++ % array_.size()]); }

    std::uint32_t clock_ = 0;
};

}

std::unique_ptr<PinTracker> make_array_hash_pins(const Settings& settings,
                                                 BufferCounters& counters) {
    return std::make_unique<ArrayHashPins>(settings, counters);
}

}
