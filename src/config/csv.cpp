#include "pgcontend/config/csv.hpp"

#include "decimal_marks.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <ranges>
#include <span>
#include <sstream>
#include <utility>

namespace pgcontend {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view formula_starts = "=+-@\t\r";

// libcsv, fed a line at a time so that each record's line is known.
class RecordParser {
public:
    explicit RecordParser(char separator, bool has_quotes = true) {
        csv_init(&parser_, CSV_STRICT);
        csv_set_delim(&parser_, static_cast<unsigned char>(separator));
        if (!has_quotes) csv_set_quote(&parser_, '\0'); // No line holds one.
        csv_set_blk_size(&parser_, 1 << 16);
    }
    RecordParser(const RecordParser&) = delete;
    RecordParser& operator=(const RecordParser&) = delete;
    ~RecordParser() { csv_free(&parser_); }

    // False at a misplaced quote.
    bool feed(std::string_view line) { return parse(line) && parse("\n"); }

    // Nothing while a quoted cell goes on.
    std::optional<Cells> take() {
        if (!std::exchange(complete_, false)) return std::nullopt;
        return std::exchange(cells_, {});
    }

private:
    bool parse(std::string_view text) {
        return csv_parse(&parser_, text.data(), text.size(), on_cell, on_record, this) ==
               text.size();
    }

    // One cell past the limit is enough to refuse the record.
    static void on_cell(void* text, std::size_t size, void* self) {
        Cells& cells = static_cast<RecordParser*>(self)->cells_;
        if (cells.size() <= max_csv_columns)
            cells.emplace_back(std::string_view(static_cast<const char*>(text), size));
    }
    static void on_record(int, void* self) { static_cast<RecordParser*>(self)->complete_ = true; }

    csv_parser parser_{};
    Cells cells_;
    bool complete_ = false;
};

[[noreturn]] void refuse(const CsvFile& file, std::size_t line, std::string_view problem) {
    throw InputError(fmt::format("{}: {}", file.place(line), problem));
}

void check_width(const CsvFile& file, std::size_t line, const Cells& cells) {
    if (cells.size() > max_csv_columns)
        refuse(file, line, fmt::format("more than the limit of {} columns", max_csv_columns));
}

// A spreadsheet that expected semicolons leaves them at the end of each line.
std::string_view without_semicolons(std::string_view cell) {
    return cell.substr(0, cell.find_last_not_of(';') + 1);
}

std::string column_name(std::string_view cell) {
    std::string name = lower_case(trimmed(without_semicolons(cell)));
    std::ranges::replace(name, ' ', '_');
    return name;
}

struct Header {
    std::size_t index = 0; // Among the lines.
    char separator = ',';
    Cells names;
    std::vector<std::string_view> missing;
};

// The first line that lacks the fewest of `required`.
Header likeliest_header(const std::vector<Line>& lines,
                        const std::vector<std::string_view>& required) {
    Header best{.names = {}, .missing = required};
    for (std::size_t index = 0; index < std::min(lines.size(), max_csv_title_lines + 1); ++index) {
        for (const char separator : {',', ';', '\t', '|'}) {
            RecordParser parser(separator);
            if (!parser.feed(lines[index].text)) continue;
            Header header{index, separator, parser.take().value_or(Cells{}), required};
            std::ranges::transform(header.names, header.names.begin(), column_name);
            for (const std::string& name : header.names)
                std::erase(header.missing, name);
            if (header.missing.size() < best.missing.size() ||
                (header.missing == best.missing && index == best.index &&
                 header.names.size() > best.names.size()))
                best = std::move(header);
        }
        if (best.missing.empty()) break;
    }
    return best;
}

Header read_header(CsvFile& file, const std::vector<Line>& lines,
                   const std::vector<std::string_view>& required) {
    Header header = likeliest_header(lines, required);
    if (header.missing.size() == required.size())
        refuse(file, 1,
               fmt::format("no header; begin the file with a line that names its columns, "
                           "including {}, as psql --csv does",
                           fmt::join(required, ", ")));
    file.header_line = lines[header.index].number;
    file.columns = header.names;
    check_width(file, file.header_line, file.columns);
    if (!header.missing.empty())
        refuse(
            file, file.header_line,
            fmt::format(
                "the header has no column {}; it needs {} on one line, as psql --csv writes them",
                alternatives(header.missing), fmt::join(required, ", ")));
    for (const std::string& name : file.columns)
        if (!name.empty() && std::ranges::count(file.columns, name) > 1)
            refuse(file, file.header_line,
                   fmt::format("two columns are named {}; remove one", in_quotes(name)));
    return header;
}

// psql's "----+----", or Markdown's "|---|--:|".
bool is_rule(std::string_view line) {
    return line.find("--") != std::string_view::npos &&
           line.find_first_not_of("-+|: ") == std::string_view::npos;
}

// Between records: a blank line, a rule, a fence, or psql's "(3 rows)" or "Time: 0.4 ms".
bool is_decoration(std::string_view line) {
    line = trimmed(line);
    if (line.find_first_not_of("-+`") == std::string_view::npos || is_rule(line)) return true;
    if (line.starts_with("Time: ") && (line.ends_with(" ms") || line.ends_with(')'))) return true;
    if (!line.starts_with('(')) return false;
    const std::size_t after_count = line.find_first_not_of("0123456789", 1);
    if (after_count == 1 || after_count == std::string_view::npos) return false;
    const std::string_view rest =
        line.substr(0, line.find_last_not_of(",;") + 1).substr(after_count);
    return rest == " rows)" || rest == " row)";
}

void add_row(CsvFile& file, Cells cells, std::size_t line, ShortRows short_rows) {
    check_width(file, line, cells);
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    if (std::ranges::equal(cells, file.columns, {}, column_name)) return;

    const std::size_t width = file.columns.size();
    while (cells.size() > width && cells.back().empty())
        cells.pop_back();
    while (cells.size() < width &&
           (short_rows == ShortRows::padded || file.columns[cells.size()].empty()))
        cells.emplace_back();
    if (cells.size() != width)
        refuse(file, line,
               fmt::format("the header has {} columns and this row has {}; give each a cell, and "
                           "quote any that holds the separator, as psql --csv does",
                           width, cells.size()));
    for (std::size_t column = 0; column < width; ++column)
        if (file.columns[column].empty() && !cells[column].empty())
            refuse(
                file, line,
                fmt::format("column {} has a value but no name; name it or remove it", column + 1));
    if (file.rows.size() == max_csv_rows || (file.rows.size() + 1) * width > max_csv_cells)
        refuse(file, line,
               fmt::format("more than the limit of {} rows or {} cells; split the file",
                           max_csv_rows, max_csv_cells));
    cells.shrink_to_fit();
    file.rows.push_back({std::move(cells), line});
}

// An aligned table quotes nothing, so a cell cannot be told from its neighbours if it holds a bar
// or a line break. psql marks the latter with a plus sign.
void check_aligned(const CsvFile& file, const Line& line) {
    const auto bars = static_cast<std::size_t>(std::ranges::count(line.text, '|'));
    if (bars >= file.columns.size() || line.text.ends_with('+') ||
        line.text.find("+|") != std::string::npos)
        refuse(file, line.number,
               "a cell of this aligned table has a bar or several lines; save it with psql --csv");
}

void read_rows(CsvFile& file, const Line& header, std::span<const Line> lines, char separator,
               ShortRows short_rows) {
    const bool has_stray_semicolons = separator != ';' && header.text.ends_with(';');
    const bool is_aligned = separator == '|' && !lines.empty() && is_rule(lines.front().text);
    RecordParser parser(separator, !is_aligned);
    std::size_t start = 0; // Of the record under way, if any.
    for (const Line& line : lines) {
        if (start == 0 && is_decoration(line.text)) continue;
        if (is_aligned) check_aligned(file, line);
        if (start == 0) start = line.number;
        if (!parser.feed(line.text))
            refuse(file, start,
                   "a misplaced quote; put the whole cell in quotes, and double those inside it");
        auto cells = parser.take();
        if (!cells) continue;
        if (has_stray_semicolons) cells->back().resize(without_semicolons(cells->back()).size());
        add_row(file, std::move(*cells), std::exchange(start, 0), short_rows);
    }
    if (start != 0) refuse(file, start, "a quote is never closed; is the file cut short?");
}

void drop_unnamed_columns(CsvFile& file) {
    for (std::size_t column = file.columns.size(); column-- > 0;) {
        if (!file.columns[column].empty()) continue;
        const auto offset = static_cast<std::ptrdiff_t>(column);
        file.columns.erase(file.columns.begin() + offset);
        for (CsvRow& row : file.rows)
            row.cells.erase(row.cells.begin() + offset);
    }
}

}

std::optional<std::size_t> CsvFile::find(std::string_view column) const {
    const auto letters = std::views::filter([](char c) { return c != '_'; });
    auto found = std::ranges::find(columns, column);
    if (found == columns.end())
        found = std::ranges::find_if(columns, [&](std::string_view own) {
            return std::ranges::equal(own | letters, column | letters);
        });
    if (found == columns.end()) return std::nullopt;
    return static_cast<std::size_t>(found - columns.begin());
}

std::string CsvFile::place(std::size_t line) const {
    return fmt::format("{}:{}", name, line);
}

CsvFile parse_csv(const std::vector<Line>& lines, std::string name,
                  const std::vector<std::string_view>& required, ShortRows short_rows) {
    CsvFile file;
    file.name = std::move(name);
    const Header header = read_header(file, lines, required);
    read_rows(file, lines[header.index], std::span(lines).subspan(header.index + 1),
              header.separator, short_rows);
    drop_unnamed_columns(file);
    settle_decimal_marks(file, header.separator);
    return file;
}

CsvFile read_csv(const std::string& path, const std::vector<std::string_view>& required,
                 ShortRows short_rows) {
    return parse_csv(read_lines(path), path, required, short_rows);
}

std::string text_of_csv(std::string_view cell) {
    const bool is_guarded = cell.starts_with('\'') && cell.find_first_of(formula_starts) == 1;
    return std::string(cell.substr(is_guarded ? 1 : 0));
}

std::string csv_text(std::string_view text) {
    std::string cell(text);
    if (cell.find_first_of(formula_starts) == 0) cell.insert(0, 1, '\'');
    if (cell.find_first_of(",\"\r\n") == std::string::npos) return cell;
    std::ostringstream quoted;
    quoted << std::quoted(cell, '"', '"');
    return quoted.str();
}

}
