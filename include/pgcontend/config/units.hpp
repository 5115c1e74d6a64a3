#pragma once

#include <chrono>
#include <cstddef>

namespace pgcontend {

using Duration = std::chrono::nanoseconds;

inline constexpr std::size_t page_bytes = 8192;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

constexpr double to_seconds(Duration time) {
    return std::chrono::duration<double>(time).count();
}

constexpr Duration from_seconds(double seconds) {
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

}
