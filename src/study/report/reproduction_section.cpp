// Published figures beside ours, as scripts/reproduce.sh records them.
#include "sections.hpp"

#include <fmt/format.h>

#include <set>

namespace pgcontend::report {
namespace {

bool is_modelled(const Field& entry) {
    const std::string engine = entry["engine"].text();
    if (engine != "native" && engine != "model")
        entry["engine"].refuse("is neither native nor model");
    return engine == "model";
}

std::string with_unit(const Field& entry, const char* key) {
    const std::string unit = entry["unit"].text();
    if (unit == "times") return fmt::format("{:.2f}\u00d7", entry[key].number());
    return figure(entry[key].number()) + (unit == "%" || unit.empty() ? "" : " ") + unit;
}

Table table_of(const std::vector<Field>& entries) {
    Table table{"Published figures, and ours",
                {{"Figure"},
                 {"Published", Column::number},
                 {"Ours", Column::number},
                 {"Gap", Column::number},
                 {"Ours is"}}};
    for (const Field& entry : entries)
        table.rows.push_back({entry["what"].text(), with_unit(entry, "published"),
                              with_unit(entry, "ours"),
                              gap(entry["ours"].number(), entry["published"].number()),
                              is_modelled(entry) ? "modelled" : "measured"});
    return table;
}

void add_ratios(Section& section, const std::vector<Field>& entries) {
    Bars bars{.axis = "ours, as a multiple of the published figure",
              .sets = {{"ours is measured", green}, {"ours is modelled", blue}},
              .guide = 1};
    std::set<std::string> kinds;
    for (const Field& entry : entries) {
        const double published = entry["published"].number();
        if (published == 0) continue;
        const double ours = entry["ours"].number();
        bars.sets[is_modelled(entry) ? 1 : 0].bars.push_back(
            {bars.rows.size(), 0, ours / published, {}, gap(ours, published)});
        bars.rows.push_back(entry["what"].text());
        kinds.insert(is_modelled(entry) ? "modelled" : "measured");
    }
    if (bars.rows.empty()) return;
    section.blocks.emplace_back(
        Chart{"Ours against the published figures",
              fmt::format("Ours are {}. The published ones are from real PostgreSQL",
                          fmt::join(kinds, " or ")),
              "The dashed line is agreement.", std::move(bars)});
}

}

Section reproduction_section(const Field& reproduction) {
    Section section{.title = reproduction["title"].text(),
                    .paragraphs = {fmt::format("Source: {}.", reproduction["source"].text()),
                                   reproduction["summary"].text()},
                    .commands = reproduction["commands"].texts()};
    const std::vector<Field> entries = reproduction["figures"].items();
    section.blocks.emplace_back(table_of(entries));
    for (const std::string& note : reproduction["notes"].texts())
        section.blocks.emplace_back(Remark{note});
    add_ratios(section, entries);
    return section;
}

}
