#pragma once

#include "observation.hpp"

#include <set>

namespace pgcontend::capture {

struct Plan {
    Times times;
    std::set<std::pair<std::string, std::string>> scanned; // Schema and name.
};

// From EXPLAIN's JSON, which names schemas only if VERBOSE.
Plan parse_plan(const std::string& json);

}
