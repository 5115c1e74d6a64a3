#pragma once

#include "pgcontend/config/settings.hpp"

#include <vector>

namespace pgcontend {

struct Timing {
    std::string_view operation;
    std::uint32_t count; // Of operations in one transaction.
    double ns;           // For each.
};

// Times the operations of the design that the settings name, in one backend with nothing else
// running, by the method of scripts/lockbench. Throws InputError if they do not fit the settings.
std::vector<Timing> bench(const Settings& given);

}
