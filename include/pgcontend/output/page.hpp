// What a page says, in plain text. Any of it may be a user's.
#pragma once

#include "pgcontend/output/chart.hpp"
#include "pgcontend/output/table.hpp"

#include <set>

namespace pgcontend::output {

struct Remark {
    std::string text;
};

// Lines that keep their form, such as SQL or a tree.
struct Listing {
    std::string text;
};

// One of the few sentences that a page opens with.
struct Answer {
    std::string question;
    std::string text;
};

struct Section {
    std::string title;
    bool is_part = false;                // Of the section before it.
    std::set<std::string> coverage = {}; // How much of the real traffic was seen. It comes first.
    std::vector<std::string> paragraphs = {};
    std::vector<std::string> cautions = {};
    std::vector<std::variant<Chart, Table, Remark, Listing>> blocks =
        {}; // An empty table is left out.
    std::vector<std::string> commands = {};
};

// One HTML file that needs nothing else. Runs gnuplot.
std::string render_html(const std::string& title, const std::vector<Section>& sections,
                        const std::vector<Answer>& answers = {});

}
