#pragma once

#include "pgcontend/server/effect.hpp"

#include <set>

namespace pgcontend::server {

struct Plan {
    Times times;
    std::set<std::pair<std::string, std::string>> scanned; // Schema and name.
    bool writes = false;                                   // Or locks rows.
    bool parallel = false;
    // Of the conditions that have a parameter: their words, and whether one gates a whole subplan.
    std::set<std::string> words_beside_parameters;
    bool is_gated_by_parameter = false;

    // Whether parameters' values could prune the partitions of a table with this key.
    bool could_prune(std::string_view partition_key) const;
};

// From EXPLAIN's JSON, which names schemas only if VERBOSE.
Plan parse_plan(const std::string& json);

}
