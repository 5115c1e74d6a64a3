#include "commands.hpp"
#include "run_charts.hpp"
#include "sections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::report {
namespace {

std::string gain_in(const Field& remedy) {
    return remedy["gain"].exists() ? fmt::format("{:.2f}\u00d7", remedy["gain"].number()) : "";
}

std::vector<std::string> summary_of(const Field& advice) {
    std::vector<std::string> sentences;
    if (const Field why = advice["cannot_predict"]; why.exists()) {
        sentences = {why.text(), "So nothing is predicted."};
    } else {
        const double tps = advice["tps"].number();
        sentences = {fmt::format("Bottleneck: {}.", in_words(advice["bottleneck"].text())),
                     fmt::format("The model gives {} tps.", figure(tps))};
        if (const double capacity = advice["capacity_tps"].number(); capacity != tps)
            sentences.push_back(
                fmt::format("Flat out, these clients would reach {} tps.", figure(capacity)));
    }
    if (const Field smallest = advice["smallest_max_locks_per_transaction"]; smallest.exists())
        sentences.push_back(fmt::format("A fast path like PostgreSQL 18's holds every lock with "
                                        "max_locks_per_transaction = {} or more.",
                                        smallest.count()));
    if (const Field table = advice["lock_table"]; table["runs_out_at_clients"].exists())
        sentences.push_back(
            fmt::format("Session {} to hold the locks of {} gets \"out of shared memory\".",
                        table["runs_out_at_clients"].count(), table["transaction"].text()));
    if (advice["remedies"].items().empty() && !advice["cannot_predict"].exists())
        sentences.emplace_back("No remedy that was tried helps.");
    return {fmt::to_string(fmt::join(sentences, " "))};
}

std::vector<std::string> cautions_of(const Field& advice) {
    std::vector<std::string> cautions;
    for (const Field& observed : advice["observed"].items())
        if (!observed["agrees"].flag())
            cautions.push_back(
                fmt::format("The model disagrees with the server on {}: {} modelled, {} observed.",
                            observed["figure"].text(), figure(observed["modelled"].number()),
                            figure(observed["observed"].number())));
    if (!advice["confident"].flag())
        cautions.emplace_back(
            "Treat this advice as a guess: the model is not known to match the server.");
    for (const std::string& caution : advice["cautions"].texts())
        cautions.push_back(fmt::format("Note: {}.", caution));
    return cautions;
}

Bars gains_of(const Field& advice) {
    Bars bars{.axis = "capacity, as a multiple of today's", .guide = 1};
    const auto add = [&](const char* key, const char* label, Colour colour) {
        BarSet& set = bars.sets.emplace_back(BarSet{label, colour});
        for (const Field& remedy : advice[key].items()) {
            if (!remedy["gain"].exists()) continue;
            set.bars.push_back({bars.rows.size(), 0, remedy["gain"].number(),
                                remedy["gain_range"].range(), gain_in(remedy)});
            bars.rows.push_back(remedy["title"].text());
        }
    };
    add("remedies", "helps", green);
    add("will_not_help", "gains under 10%", grey);
    return bars;
}

Table remedies_of(const Field& advice) {
    Table table{"The remedies, best first (modelled)",
                {{"Remedy"},
                 {"Gain", Column::number},
                 {"Range", Column::number},
                 {"How", Column::code},
                 {"Cost"}}};
    for (const Field& remedy : advice["remedies"].items()) {
        const auto range = remedy["gain_range"].range();
        std::vector<std::string> costs = remedy["cautions"].texts();
        costs.insert(costs.begin(), remedy["cost"].text());
        table.rows.push_back({remedy["title"].text(), gain_in(remedy), range ? figure(*range) : "",
                              how_to_make(remedy), fmt::to_string(fmt::join(costs, "; "))});
    }
    return table;
}

Table useless_changes_of(const Field& advice) {
    Table table{"What will not help", {{"Change"}, {"Why"}}};
    for (const Field& change : advice["will_not_help"].items())
        table.rows.push_back(
            {change["title"].text(), change["reason"].exists() ? change["reason"].text()
                                     : change["gain"].exists() ? gain_in(change) + ", modelled"
                                                               : "nothing commits either way"});
    return table;
}

Table overflows_of(const Field& advice) {
    Table table{
        "Locks that miss the fast path (counted)",
        {{"Transaction", Column::code}, {"Table", Column::code}, {"Locks", Column::number}}};
    for (const Field& overflow : advice["overflow"].items())
        for (const Field& relation : overflow["tables"].items())
            table.rows.push_back({overflow["transaction"].text(), relation["name"].text(),
                                  relation["overflows"].text()});
    table.folded = table.rows.size() > 10;
    return table;
}

std::string advise_command(const Field& advice) {
    const Settings settings = settings_in(advice, advice.place());
    Command command("advise");
    command.add("--machine", advice["machine"].text());
    if (const auto clients = clients_option(advice, settings))
        command.add("-c", std::to_string(*clients));
    command.add_settings(settings);
    for (const Field& observed : advice["observed"].items()) {
        const std::string name = observed["figure"].text();
        if (name != "tps" && name != "active_sessions" && name != "waiting_share")
            observed["figure"].refuse("is none of tps, active_sessions and waiting_share");
        command.add("--observed-" + name.substr(0, name.find('_')), observed["observed"].text());
    }
    if (advice["unreleased"].flag()) command.add("--unreleased");
    return command.add("--json").text();
}

}

std::string how_to_make(const Field& remedy) {
    std::vector<std::string> lines;
    for (const std::string& step : remedy["steps"].texts())
        lines.push_back("-- " + step);
    for (const std::string& statement : remedy["statements"].texts())
        lines.push_back(statement);
    for (const std::string& statement : remedy["undo"].texts())
        lines.push_back("-- To undo it: " + statement);
    return fmt::to_string(fmt::join(lines, "\n"));
}

Section advice_section(const Field& advice) {
    const std::string subject =
        fmt::format("{}, {} clients", advice["workload"].text(), advice["clients"].count());
    Section section{.title = fmt::format("Advice for {} on {}", subject, advice["machine"].text()),
                    .coverage = coverage_in(advice),
                    .paragraphs = summary_of(advice),
                    .cautions = cautions_of(advice)};
    if (Bars gains = gains_of(advice); !gains.rows.empty())
        section.blocks.emplace_back(
            Chart{"Remedies: " + subject, "Modelled on " + advice["machine"].text(),
                  fmt::format("The dashed line is no change. A range is over {}; it does not "
                              "include the model's own error.",
                              advice["range_over"].text()),
                  std::move(gains)});
    section.blocks.insert(section.blocks.end(),
                          {remedies_of(advice), useless_changes_of(advice), overflows_of(advice)});
    if (advice["settings"].exists())
        section.commands = saved_and_drawn({advise_command(advice)});
    else
        section.cautions.emplace_back(no_command);
    return section;
}

}
