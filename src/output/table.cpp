#include "pgcontend/output/table.hpp"

#include "pgcontend/config/csv.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/format.h>
#include <kainjow/mustache.hpp>

#include <algorithm>
#include <span>

namespace pgcontend::output {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t max_html_rows = 1000;

const Json& cell_at(const Json::Array& row, std::size_t column) {
    static const Json null;
    return column < row.size() ? row[column] : null;
}

std::optional<double> number_in(const Json& cell) {
    if (const auto* whole = std::get_if<std::int64_t>(cell.scalar())) return *whole;
    if (const auto* real = std::get_if<double>(cell.scalar())) return *real;
    return std::nullopt;
}

std::string for_people(const Json& cell, const Column& column) {
    if (const auto number = number_in(cell); number && column.show) return column.show(*number);
    if (const auto* flag = std::get_if<bool>(cell.scalar())) return *flag ? "t" : "f";
    return cell.is_null() ? "" : cell.text();
}

// The columns' titles and then the rows, with each cell escaped for where it is going.
struct Grid {
    Grid(const Table& table, std::string (*escaped)(std::string_view))
        : lines(table.rows.size() + 1) {
        for (const Column& column : table.columns) {
            Column::Kind kind = column.kind;
            lines[0].push_back(escaped(column.title));
            for (std::size_t row = 0; row < table.rows.size(); ++row) {
                const Json& cell = cell_at(table.rows[row], kinds.size());
                if (number_in(cell)) kind = Column::number;
                lines[row + 1].push_back(escaped(for_people(cell, column)));
            }
            kinds.push_back(kind);
        }
    }

    // Pads each column to its widest cell.
    void align(bool centre_titles) {
        for (std::size_t column = 0; column < kinds.size(); ++column) {
            std::size_t width = 0;
            for (const Texts& line : lines)
                width = std::max(width, width_of(line[column]));
            for (Texts& line : lines) {
                const char* format = centre_titles && &line == lines.data() ? "{:^{}}"
                                     : kinds[column] == Column::number      ? "{:>{}}"
                                                                            : "{:<{}}";
                line[column] = fmt::format(fmt::runtime(format), line[column], width);
            }
        }
    }

    // On a terminal. fmt knows which characters are wide, and tells it only by its padding.
    static std::size_t width_of(const std::string& text) {
        return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
    }

    std::vector<Column::Kind> kinds;
    std::vector<Texts> lines;
};

std::string line_of(std::string_view start, const Texts& cells, std::string_view between) {
    const std::string line = fmt::format("{}{}", start, fmt::join(cells, between));
    return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

std::string title_line(const Table& table) {
    return table.title.empty() ? "" : printable(table.title) + '\n';
}

std::string html_text(std::string_view text) {
    return kainjow::mustache::html_escape(std::string(text));
}

}

std::string markdown_text(std::string_view text) {
    constexpr std::string_view markup = "\\`*_[]<>|&~$";
    std::string escaped;
    for (const char c : text)
        escaped += c == '\n'                       ? "<br>"
                   : markup.find(c) != markup.npos ? std::string{'\\', c}
                                                   : std::string{c};
    return printable(escaped);
}

std::string render_text(const Table& table, std::string_view indent) {
    Grid grid(table, printable);
    grid.align(false);
    const bool has_header = !table.columns.at(0).title.empty();
    std::string text = title_line(table);
    for (const Texts& line : std::span(grid.lines).subspan(has_header ? 0 : 1))
        text += line_of(indent, line, "  ");
    return text;
}

std::string render_psql(const Table& table) {
    Grid grid(table, printable);
    grid.align(true);
    Texts rule;
    for (const std::string& title : grid.lines[0])
        rule.emplace_back(Grid::width_of(title) + 2, '-');
    std::string text =
        title_line(table) + line_of(" ", grid.lines[0], " | ") + line_of("", rule, "+");
    for (const Texts& line : std::span(grid.lines).subspan(1))
        text += line_of(" ", line, " | ");
    return text + fmt::format("({})\n", counted(table.rows.size(), "row", "rows"));
}

std::string render_markdown(const Table& table) {
    Grid grid(table, markdown_text);
    Texts rule;
    for (const Column::Kind kind : grid.kinds) {
        for (Texts& line : std::span(grid.lines).subspan(1))
            if (std::string& cell = line[rule.size()]; kind == Column::code && !cell.empty())
                cell = "<code>" + cell + "</code>";
        rule.emplace_back(kind == Column::number ? "--:" : "---");
    }
    grid.lines.insert(grid.lines.begin() + 1, rule);
    std::string text = table.title.empty() ? "" : "**" + markdown_text(table.title) + "**\n\n";
    for (const Texts& line : grid.lines)
        text += fmt::format("| {} |\n", fmt::join(line, " | "));
    return text;
}

std::string render_html(const Table& table) {
    constexpr std::array classes{"words", "number", "code"};
    const Grid grid(table, html_text);
    const std::size_t shown = std::min(table.rows.size(), max_html_rows);
    std::string html =
        fmt::format("<details{}><summary>{}{}</summary>\n<table>\n", table.folded ? "" : " open",
                    html_text(table.title),
                    shown < table.rows.size()
                        ? fmt::format(": the first {} of {} rows", shown, table.rows.size())
                        : "");
    for (std::size_t row = 0; row <= shown; ++row) {
        html += "<tr>";
        for (std::size_t column = 0; column < grid.kinds.size(); ++column)
            html += fmt::format("<{0} class=\"{1}\">{2}</{0}>", row == 0 ? "th" : "td",
                                classes.at(static_cast<std::size_t>(grid.kinds[column])),
                                grid.lines[row][column]);
        html += "</tr>\n";
    }
    return html + "</table>\n</details>";
}

std::string render_csv(const Table& table, bool with_header) {
    Texts cells;
    for (const Column& column : table.columns)
        cells.push_back(csv_text(column.title));
    std::string text = with_header ? fmt::format("{}\n", fmt::join(cells, ",")) : "";
    for (const Json::Array& row : table.rows) {
        for (std::size_t column = 0; column < cells.size(); ++column) {
            const Json& cell = cell_at(row, column);
            cells[column] = cell.is_null()    ? ""
                            : number_in(cell) ? cell.text()
                                              : csv_text(cell.text());
        }
        text += fmt::format("{}\n", fmt::join(cells, ","));
    }
    return text;
}

Json json_of(const Table& table) {
    return array_of(table.rows, [&](const Json::Array& row) {
        Json::Object members;
        for (const Column& column : table.columns)
            members.emplace_back(column.title, cell_at(row, members.size()));
        return members;
    });
}

}
