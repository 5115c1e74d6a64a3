#pragma once

#include "pgcontend/config/design.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"

#include <functional>

namespace pgcontend::exploring {

inline constexpr std::array explored_families{families::fastpath,     families::buffer_replacement,
                                              families::pin_tracking, families::lwlock,
                                              families::clock_sweep,  families::buffer_state};

// Code that only some schedules reach, and in which a bug can hide from all the others.
struct Path {
    std::string name; // With the part of the design that it belongs to.
    std::function<std::uint64_t(const Reach&)> count;
    std::uint64_t due; // See PathReach.
};

std::vector<Path> paths_of(const Settings& settings);

}
