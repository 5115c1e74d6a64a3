#pragma once

#include "pgcontend/config/units.hpp"

#include <cstdint>

namespace pgcontend {

struct BufferCounters {
    std::uint64_t hits = 0;
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    std::uint64_t evictions = 0;
    std::uint64_t wasted_evictions = 0; // Another backend loaded the wanted page first.

    std::uint64_t peak_pins = 0;
    std::uint64_t pin_overflows = 0; // Counts moved from the array to the hash table.
    std::uint64_t pin_bytes = 0;     // Private memory, as of the last transaction's end.
    Duration leak_check_time{};
};

// The unused entries of the mapping table.
struct MappingFreelists {
    std::uint64_t emptiest = 0;
    std::uint64_t fullest = 0;
    double mean = 0;
    std::uint64_t grown = 0; // Entries made from spare memory, because the lists tried were empty.
};

}
