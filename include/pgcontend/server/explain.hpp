#pragma once

#include "pgcontend/server/effect.hpp"

#include <set>

namespace pgcontend::server {

// The rows of one table that a plan locks or changes.
struct PlannedRows {
    std::string schema;
    std::string table;
    step::Row::Action action = step::Row::Action::lock;
    std::map<std::string, std::string> equalities = {};    // By column, as SQL spells it.
    std::vector<std::optional<std::string>> inserted = {}; // The constants of a lone new row.
    bool has_other_conditions = false;                     // Than those equalities.
    double estimate = 1; // Of their number, from the planner's statistics.

    // The constant that the plan has for the column of this name and number.
    std::optional<std::string> value_of(const std::string& column, std::size_t number) const;
};

struct Plan {
    Times times;
    std::set<std::pair<std::string, std::string>> scanned; // Schema and name.
    bool writes = false;                                   // Or locks rows.
    std::vector<PlannedRows> rows;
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
