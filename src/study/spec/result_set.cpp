#include "result_set.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/format.h>

namespace pgcontend::spec {
namespace {

// libpq goes by the characters, and not by the column's type.
bool looks_numeric(std::string_view text) {
    return text.empty() || (text.find_first_not_of("0123456789.Ee -") == std::string_view::npos &&
                            text.front() != 'E' && text.front() != 'e' && is_digit(text.back()));
}

}

std::string ResultSet::printed() const {
    if (names.empty()) return {};
    std::vector<std::string> lines(rows.size() + 2);
    for (std::size_t column = 0; column < names.size(); ++column) {
        std::size_t width = names[column].size();
        bool is_numeric = true;
        for (const std::vector<std::string>& row : rows) {
            width = std::max(width, row[column].size());
            is_numeric &= looks_numeric(row[column]);
        }
        const auto append = [&](std::string& line, char separator, const std::string& text) {
            const std::string padding(width - text.size(), ' ');
            if (column != 0) line += separator;
            line += is_numeric ? padding + text : text + padding;
        };
        append(lines[0], '|', names[column]);
        append(lines[1], '+', std::string(width, '-'));
        for (std::size_t row = 0; row < rows.size(); ++row)
            append(lines[row + 2], '|', rows[row][column]);
    }
    return fmt::format("{}\n({} row{})\n\n", fmt::join(lines, "\n"), rows.size(),
                       rows.size() == 1 ? "" : "s");
}

std::size_t ResultSet::bytes() const {
    constexpr std::size_t message_header = 7, column_header = 19, value_header = 4;
    std::size_t total = message_header * (rows.size() + 1);
    for (const std::string& name : names)
        total += column_header + name.size();
    for (const std::vector<std::string>& row : rows)
        for (const std::string& value : row)
            total += value_header + value.size();
    return total;
}

}
