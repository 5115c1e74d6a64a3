// The rows of a saved view of PostgreSQL's.
#pragma once

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/csv.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend::capture {

// A row's cells by column. One that is missing or null is empty, zero or false.
struct Cells {
    const CsvFile& file;
    const CsvRow& row;

    std::string text(std::string_view column) const {
        const auto index = file.find(column);
        if (!index) return "";
        const std::string word = lower_case(row.cells[*index]);
        return word == "null" || word == "(null)" || word == "[null]" || word == "\\n"
                   ? ""
                   : row.cells[*index];
    }
    std::string word(std::string_view column) const { return lower_case(trimmed(text(column))); }

    template <class Parse>
    auto parsed(std::string_view column, Parse parse) const {
        const std::string cell = word(column);
        return blaming(column,
                       [&] { return parse(cell.empty() ? "0" : file.with_decimal_point(cell)); });
    }
    double real(std::string_view column) const { return parsed(column, parse_real); }
    bool flag(std::string_view column) const { return parsed(column, parse_bool); }
    Oid oid(std::string_view column) const {
        return parsed(column, [](std::string_view cell) {
            return static_cast<Oid>(parse_integer(cell, 0, UINT32_MAX));
        });
    }
};

// Adds the file and line to the errors of `use`.
template <class Use>
void for_each_row(const CsvFile& file, Use use) {
    for (const CsvRow& row : file.rows)
        blaming(file.place(row.line), [&] { use(Cells{file, row}); });
}

}
