#pragma once

#include "pgcontend/config/units.hpp"

#include <cstdint>

namespace pgcontend {

// Virtual time, in sixteenths of a nanosecond.
using Ticks = std::int64_t;
inline constexpr Ticks ticks_per_ns = 16;

constexpr Ticks to_ticks(double ns) {
    return static_cast<Ticks>(ns * ticks_per_ns);
}
constexpr Ticks to_ticks(Duration time) {
    return time.count() * ticks_per_ns;
}
constexpr Duration to_duration(Ticks time) {
    return Duration(time / ticks_per_ns);
}
constexpr Ticks scaled(Ticks time, double factor) {
    return static_cast<Ticks>(static_cast<double>(time) * factor);
}

}
