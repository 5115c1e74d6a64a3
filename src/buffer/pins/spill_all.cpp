// Robert Haas's proposal: a full array is emptied into the hash table. Pins that are held for long
// all leave at once, and the array is free for those that come and go.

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

const Declared<PinTrackingDesign> design{{.name = "spill_all",
                                          .help = "an array that overflows all at once",
                                          .position = 4,
                                          .settings = {&pin_array_size},
                                          .sizes = {{&pin_array_size, 2}},
                                          .paths = {array_overflow},
                                          .tests = {"leak_check=on pin_array_size=2"}},
                                         {.make = construct<SpillAllPins>}};

}

}
