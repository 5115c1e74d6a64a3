#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"

namespace pgcontend::exploring {

// Code that only some schedules reach, and in which a bug can hide from all the others.
struct Path {
    std::string name; // With the part of the design that it belongs to.
    std::uint64_t Reach::*count;
    std::uint64_t due; // See PathReach.
};

std::vector<Path> paths_of(const Settings& settings);

bool has_pin_array(const Settings& settings);

}
