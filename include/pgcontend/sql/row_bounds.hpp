#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pgcontend::sql {

// A condition that lets a column of the statement's table have only so many values.
struct ColumnBound {
    std::string column;
    double values = 1;
    bool needs_integers = false; // It is a range.
};

// What the WHERE clause of an UPDATE or a DELETE says. With a unique key, that bounds its rows
// whatever the table holds. Empty for any other statement, and for one that does not parse.
std::vector<ColumnBound> column_bounds(const std::string& statement);

// The rows that a loop of PL/pgSQL in `text` takes at a time, as its LIMIT or the step of its key
// shows. Zero if nothing does.
std::uint64_t rows_per_round(std::string text);

}
