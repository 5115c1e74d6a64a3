// The one table, and each way to show it. Any text in it may be a user's, and stays text.
#pragma once

#include "pgcontend/output/json.hpp"

namespace pgcontend::output {

struct Column {
    // `number` is for figures that are already text: a column that holds a number needs no telling.
    enum class Kind : std::uint8_t { words, number, code };
    using enum Kind;
    // How a number is written for people. JSON and CSV get all its digits.
    using Show = std::string (*)(double);

    Column(const char* name) : title(name) {}
    Column(std::string name, Kind content = words) : title(std::move(name)), kind(content) {}
    Column(std::string name, Show as_text) : title(std::move(name)), kind(number), show(as_text) {}

    std::string title;
    Kind kind = words;
    Show show = nullptr;
};

struct Table {
    std::string title = {};
    std::vector<Column> columns = {};
    std::vector<Json::Array> rows = {}; // A cell that is null, or past a row's end, is empty.
    bool folded = false;                // A page shows only the title until it is clicked.
};

// Aligned with spaces, under the title and the columns' titles if there are any.
std::string render_text(const Table& table, std::string_view indent = "");
// Aligned with bars and a rule, and with the count of rows, as psql does it.
std::string render_psql(const Table& table);
// As GitHub reads it.
std::string render_markdown(const Table& table);
// A user's text, escaped as in such a table's cells.
std::string markdown_text(std::string_view text);
// A <details> element, of at most 1,000 rows.
std::string render_html(const Table& table);
std::string render_csv(const Table& table, bool with_header = true);
// An object for each row, whose keys are the columns' titles.
Json json_of(const Table& table);

}
