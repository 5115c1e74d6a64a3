// CSV as spreadsheets and psql save it.
#pragma once

#include "pgcontend/config/text_file.hpp"

#include <optional>

namespace pgcontend {

inline constexpr std::size_t max_csv_title_lines = 100;
inline constexpr std::size_t max_csv_columns = 256;
inline constexpr std::size_t max_csv_rows = 1'000'000;
inline constexpr std::size_t max_csv_cells = 20'000'000;

struct CsvRow {
    std::vector<std::string> cells; // One for each column, without quotes.
    std::size_t line = 0;           // Where it begins.
};

struct CsvFile {
    std::string name;
    std::vector<std::string> columns; // In lower case, with underscores for spaces.
    std::size_t header_line = 0;
    std::vector<CsvRow> rows;
    bool decimal_commas = false;
    bool unclear_marks = false; // Every decimal mark in it might as well separate thousands.

    // The column of that name, or else of those words split otherwise: "Lock Manager" is
    // "lockmanager".
    std::optional<std::size_t> find(std::string_view column) const;
    // "FILE:LINE".
    std::string place(std::size_t line) const;
    // "0,5ms" becomes "0.5ms" if the file has decimal commas. It is then unclear what "1.234"
    // means, so that throws an InputError with no place. Other text stays as it is.
    std::string with_decimal_point(std::string_view cell) const;
    // What a reader of fractions must tell the user if the marks are unclear.
    std::optional<std::string> doubt() const;
};

enum class ShortRows : bool { refused, padded };

// The header is the first line that names all of `required`, and it shows the separator: a comma,
// semicolon, tab or bar. Left out are the lines above it, blank rows, repeats of the header, empty
// columns with no name, Markdown's fences, and psql's rules and footers. Throws InputError.
CsvFile parse_csv(const std::vector<Line>& lines, std::string name,
                  const std::vector<std::string_view>& required,
                  ShortRows short_rows = ShortRows::refused);
CsvFile read_csv(const std::string& path, const std::vector<std::string_view>& required,
                 ShortRows short_rows = ShortRows::refused);

// Text as a cell of a comma-separated file, which a spreadsheet will not take for a formula.
std::string csv_text(std::string_view text);
// The text that such a cell stands for, once it has been read.
std::string text_of_csv(std::string_view cell);

}
