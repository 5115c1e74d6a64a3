// PostgreSQL since 9.5 (Andres Freund): a full array gives up its entries in turn.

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

const Declared<PinTrackingDesign> design{
    {.name = "array_hash",
     .help = "a small array, whose entries overflow into a hash table in turn",
     .position = 2,
     .settings = {&pin_array_size},
     .sizes = {{&pin_array_size, 2}},
     .paths = {array_overflow},
     .tests = {"leak_check=on", "leak_check=on pin_array_size=1"}},
    {.make = construct<ArrayHashPins>}};

}

}
