#pragma once

#include <cstdint>

namespace pgcontend {

struct BufferCounters {
    std::uint64_t hits = 0;
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    std::uint64_t evictions = 0;
    std::uint64_t wasted_evictions = 0; // Another backend loaded the wanted page first.

    std::uint64_t peak_pins = 0;
};

}
