// What a page says, in plain text. Any of it may be a user's.
#pragma once

#include "chart.hpp"
#include "wording.hpp"

#include <set>

namespace pgcontend::report {

struct Column {
    std::string title;
    enum class Kind : std::uint8_t { words, number, code } kind = Kind::words;
    using enum Kind;
};

struct Listing {
    std::string title;
    std::vector<Column> columns;
    std::vector<std::vector<std::string>> rows = {}; // With none, the listing is left out.
    bool folded = false;
};

struct Remark {
    std::string text;
};

struct Section {
    std::string title;
    bool is_part = false;                // Of the section before it.
    std::set<std::string> coverage = {}; // How much of the real traffic was seen. It comes first.
    std::vector<std::string> paragraphs = {};
    std::vector<std::string> cautions = {};
    std::vector<std::variant<Chart, Listing, Remark>> blocks = {};
    std::vector<std::string> commands = {};
};

std::string render_html(const std::string& title, const std::vector<Section>& sections);

}
