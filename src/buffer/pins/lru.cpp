// Simon Riggs's proposal: the array is kept in the order of pinning, latest first, since the last
// buffer pinned is likely the next unpinned. The price is that a pin moves entries.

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

const Declared<PinTrackingDesign> design{{.name = "lru",
                                          .help = "an array whose oldest entry overflows",
                                          .position = 3,
                                          .settings = {&pin_array_size},
                                          .sizes = {{&pin_array_size, 2}},
                                          .paths = {array_overflow},
                                          .tests = {"leak_check=on pin_array_size=2"}},
                                         {.make = construct<LruPins>}};

}

}
