// Whether a CSV file writes 0.5 or 0,5, and so what it means by 1.234 or 1,234.
#include "decimal_marks.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <algorithm>

namespace pgcontend {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

// The one point or comma in digits, a mark, digits and perhaps a unit or an exponent.
struct Mark {
    char character = 0; // Zero if the cell is no such number.
    std::size_t position = 0;
    bool may_separate_thousands = false;
};

Mark mark_in(std::string_view cell) {
    const std::size_t first = cell.starts_with('-') ? 1 : 0;
    const std::size_t at = cell.find_first_not_of(decimal_digits, first);
    if (at == std::string_view::npos || at == first || cell.find_first_of(",.") != at ||
        cell.find_last_of(",.") != at)
        return {};
    const std::size_t decimals =
        std::min(cell.find_first_not_of(decimal_digits, at + 1), cell.size()) - at - 1;
    if (decimals == 0) return {};
    return {cell[at], at, decimals == 3 && at - first <= 3 && cell[first] != '0'};
}

}

void settle_decimal_marks(CsvFile& file, char separator) {
    bool proves_points = false;
    bool has_comma = false;
    bool has_mark = false;
    for (const CsvRow& row : file.rows)
        for (const std::string& cell : row.cells) {
            const Mark mark = mark_in(cell);
            if (mark.character == ',' && !mark.may_separate_thousands) {
                file.decimal_commas = true;
                return;
            }
            proves_points |= mark.character == '.' && !mark.may_separate_thousands;
            has_comma |= mark.character == ',';
            has_mark |= mark.character != 0;
        }
    if (proves_points) return;
    file.decimal_commas = separator == ';' && has_comma;
    file.unclear_marks = separator != ',' && has_mark;
}

std::string CsvFile::with_decimal_point(std::string_view cell) const {
    std::string text(trimmed(cell));
    if (!decimal_commas) return text;
    const Mark mark = mark_in(text);
    if (mark.character == '.' && mark.may_separate_thousands)
        throw InputError(
            in_quotes(text) +
            " has a point, in a file with decimal commas; write nothing between thousands");
    if (mark.character == ',') text[mark.position] = '.';
    return text;
}

std::optional<std::string> CsvFile::doubt() const {
    if (!unclear_marks) return std::nullopt;
    return name + ": a number such as 21.610 or 21,610 was read as about 21; if the mark separates "
                  "thousands, remove it";
}

}
