#include "pgcontend/config/words.hpp"
#include "sections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::report {
namespace {

constexpr std::size_t most_waits_drawn = 6;
constexpr double least_share_shown = 0.005;
constexpr std::size_t most_transactions_shown = 10;
constexpr std::size_t remedies_told_in_full = 4;

using Shares = std::vector<std::pair<std::string, double>>;

Shares largest_first(const Field& shares) {
    Shares sorted;
    for (const auto& [label, share] : shares.members())
        sorted.emplace_back(label, share.number());
    std::ranges::stable_sort(sorted, std::greater{}, &Shares::value_type::second);
    return sorted;
}

std::string statement_label(const Field& statement) {
    return statement["name"].text() +
           (statement["query_id"].exists() ? " [" + statement["query_id"].text() + ']' : "");
}

std::string in_seconds(double seconds) {
    return seconds < 1 ? fmt::format("{:.0f} ms", 1000 * seconds)
                       : fmt::format("{:.1f} s", seconds);
}

void add_branch(std::string& text, const Field& node, std::size_t depth) {
    constexpr std::size_t deepest = 16;
    const std::uint32_t sessions = node["sessions"].count();
    std::string line =
        sessions > 1 ? fmt::format("{} sessions", sessions) : "pid " + node["pid"].text();
    if (node["who"].exists() && sessions == 1) line += " (" + node["who"].text() + ')';
    const std::string state = node["state"].text();
    const std::string statement =
        node["statement"].exists() ? statement_label(node["statement"]) : "";
    if (state == "prepared")
        line = "a prepared transaction";
    else if (node["wait"].exists())
        line += fmt::format(": {} in {}, for {}", node["wait"].text(), statement,
                            in_seconds(node["state_s"].number()));
    else
        line += fmt::format(": {} for {}{}{}", state, in_seconds(node["state_s"].number()),
                            statement.empty()   ? ""
                            : state == "active" ? ", in "
                                                : ", after ",
                            statement);
    text += fmt::format("{:{}}{}{}\n", "", 2 * depth, depth > 0 ? "<- " : "", printable(line));
    for (const Field& child : node["blocks"].items())
        if (depth < deepest) add_branch(text, child, depth + 1);
}

// Each wait is drawn over the sum of itself and the greater ones, from the top down.
Lines activity_over_time(const Field& server) {
    Shares waits = largest_first(server["waits"]);
    const std::size_t all_waits = waits.size();
    std::erase_if(waits, [](const auto& wait) { return wait.second < least_share_shown; });
    waits.resize(std::min(waits.size(), most_waits_drawn));
    const bool has_others = all_waits > waits.size();
    Lines lines{{"seconds"}, {"active sessions"}};
    std::size_t colour = 0;
    for (const auto& [label, share] : waits) {
        if (palette.at(colour) == green) ++colour; // Monitors keep green for the CPU.
        lines.traces.push_back(
            {label, label == "CPU" ? green : palette.at(colour++), Trace::Style::area});
    }
    if (has_others) lines.traces.push_back({"other waits", grey, Trace::Style::area});

    for (const Field& moment : server["timeline"].items()) {
        double sum = 0;
        for (std::size_t wait = 0; wait < waits.size(); ++wait) {
            sum += moment["active"][waits[wait].first].optional_number().value_or(0);
            lines.traces[wait].points.push_back({moment["at_s"].number(), sum});
        }
        double all = 0;
        for (const auto& [label, sessions] : moment["active"].members())
            all += sessions.number();
        if (has_others) lines.traces.back().points.push_back({moment["at_s"].number(), all});
    }
    std::ranges::reverse(lines.traces);
    return lines;
}

Section activity_section(const Field& diagnosis) {
    const Field server = diagnosis["server"];
    Section section{.title = "What the server did (measured)"};
    section.paragraphs = {fmt::format(
        "Database {} on PostgreSQL {}{}, watched for {:.0f} s from {}: {} transactions a second. "
        "Of "
        "{}, on average {:.1f} were active and {:.1f} idle in a transaction.",
        server["database"].text(), server["release"].text(),
        server["standby"].flag() ? ", a standby" : "", server["watched_s"].number(),
        server["watched_at"].text(),
        (server["tps_is_estimated"].flag() ? "about " : "") + figure(server["tps"].number()),
        counted(server["connections"].count(), "connection", "connections"),
        server["active"].number(), server["idle_in_transaction"].number())};
    if (const Field exceeded = server["fastpath_exceeded_per_s"]; exceeded.exists())
        section.paragraphs.push_back(fmt::format(
            "By pg_stat_lock, {} locks a second missed the fast path.", figure(exceeded.number())));

    Table waits{"Active time, by wait", {{"Wait"}, {"Share", percent}}};
    for (const auto& [label, share] : largest_first(server["waits"]))
        if (share >= least_share_shown) waits.rows.push_back({label, share});
    if (!waits.rows.empty())
        section.blocks.emplace_back(
            Chart{"Active sessions, by wait", "Measured in pg_stat_activity",
                  "CPU stands for sessions with no wait event, which run or wait for a processor.",
                  activity_over_time(server), true});
    section.blocks.emplace_back(std::move(waits));
    return section;
}

Section transactions_section(const Field& diagnosis) {
    Section section{.title = "The transactions (measured)"};
    Table table{"The busiest, with milliseconds for each",
                {{"Transaction"},
                 {"tps", figure},
                 {"Locks", Column::number},
                 {"CPU ms", decimals<2>},
                 {"Wait ms", decimals<2>},
                 {"Idle ms", decimals<2>}}};
    Table statements{
        "Their statements", {{"Transaction"}, {"Statement"}, {"Example", Column::code}}, {}, true};
    bool has_guesses = false;
    for (const Field& transaction : diagnosis["transactions"].items()) {
        for (const Field& statement : transaction["statements"].items())
            statements.rows.push_back({transaction["name"].text(), statement_label(statement),
                                       statement["text"].exists() ? statement["text"].text() : ""});
        if (table.rows.size() == most_transactions_shown) continue;
        const bool is_guess = !transaction["locks_were_seen"].flag();
        has_guesses |= is_guess;
        table.rows.push_back({transaction["name"].text(), transaction["tps"].number(),
                              (is_guess ? "~" : "") + transaction["relation_locks"].text(),
                              transaction["cpu_ms"].number(), transaction["waiting_ms"].number(),
                              transaction["idle_ms"].number()});
    }
    if (table.rows.empty()) return section;
    section.blocks = {std::move(table), std::move(statements)};
    if (has_guesses)
        section.blocks.emplace_back(
            Remark{"~ marks locks that are inferred from the tables named."});

    double all = 0;
    const std::vector<Field> overflows = diagnosis["overflow"].items();
    const auto weight = [](const Field& one) {
        return one["share"].number() * one["overflows"].number();
    };
    for (const Field& overflow : overflows)
        all += weight(overflow);
    if (all > 0)
        section.blocks.emplace_back(Remark{
            fmt::format("{} causes {} of the locks that overflow the fast path: {} of its {} do.",
                        overflows[0]["transaction"].text(), percent(weight(overflows[0]) / all),
                        overflows[0]["overflows"].text(), overflows[0]["relation_locks"].text())});
    return section;
}

Section blocking_section(const Field& diagnosis) {
    Section section{.title = blocking_title};
    if (std::string trees = blocking_trees(diagnosis, false); !trees.empty())
        section.blocks.emplace_back(Listing{std::move(trees)});
    return section;
}

Section model_section(const Field& diagnosis) {
    Section section{.title = "The model beside the server"};
    Table checks{"Measured and modelled, with waits in sessions",
                 {{"Figure"}, {"Measured", decimals<2>}, {"Modelled", decimals<2>}, {"Agreement"}}};
    for (const Field& check : diagnosis["observed"].items()) {
        const std::string name = check["figure"].text();
        checks.rows.push_back({name == "active_sessions" ? "active sessions" : name,
                               check["observed"].number(), check["modelled"].number(),
                               !check["agrees"].flag()       ? "NO"
                               : check["is_evidence"].flag() ? "yes"
                                                             : check["basis"].text()});
    }
    if (checks.rows.empty()) return section;
    section.paragraphs = {
        "Only \"yes\" is evidence. The model was built from a figure that is "
        "\"given\" and adjusted to one that is \"fitted\", and a \"minor\" one "
        "is too small to tell. The waits of a queue for rows are judged together."};
    section.blocks.emplace_back(std::move(checks));
    for (const Field& fitted : diagnosis["fitted"].items())
        section.blocks.emplace_back(
            Remark{fmt::format("Fitted: {}, at {} (bounds: {}).", fitted["what"].text(),
                               fitted["value"].text(), fitted["bounds"].text())});
    return section;
}

Section headroom_section(const Field& diagnosis) {
    Section section{.title = "Latency under other loads (modelled)"};
    Table table{
        "Latency, by load",
        {{"Traffic", Column::number}, {"tps", figure}, {"Mean ms", figure}, {"p99 ms", figure}}};
    Trace mean{"mean", blue}, p99{"99th percentile", red};
    for (const Field& point : diagnosis["load"].items()) {
        const double factor = point["factor"].number();
        table.rows.push_back({fmt::format("{:.2f}x", factor), point["tps"].number(),
                              point["mean_ms"].number(), point["p99_ms"].number()});
        mean.points.push_back({factor, point["mean_ms"].number()});
        p99.points.push_back({factor, point["p99_ms"].number()});
    }
    if (table.rows.empty()) return section;
    table.folded = !diagnosis["growth"].exists();
    if (const Field collapse = diagnosis["summary"]["collapse"]; collapse.exists())
        section.paragraphs = {collapse.text()};
    const Trace today{"today", grey, Trace::Style::guide, {{1, 0}, {1, p99.points.back().y}}};
    section.blocks = {
        Chart{"Latency against load", "Modelled, with random arrivals",
              "The curves stop short of the capacity, where latency has no bound.",
              Lines{{"traffic, as a multiple of today's"}, {"milliseconds"}, {mean, p99, today}},
              true},
        std::move(table)};
    return section;
}

std::string with_gain(const Field& remedy) {
    if (!remedy["gain"].exists()) return remedy["title"].text();
    return fmt::format("{} ({}x)", remedy["title"].text(), figure(remedy["gain"].number()));
}

Section remedies_section(const Field& diagnosis) {
    const std::vector<Field> remedies = diagnosis["remedies"].items();
    const bool has_gains = !diagnosis["cannot_predict"].exists();
    Section section{.title =
                        has_gains ? "Remedies, with the gain in capacity (modelled)" : "Remedies"};
    std::vector<std::string> others;
    for (std::size_t rank = 0; rank < remedies.size(); ++rank) {
        const Field& remedy = remedies[rank];
        if (rank >= remedies_told_in_full) {
            others.push_back(with_gain(remedy));
            continue;
        }
        std::string text =
            fmt::format("{}. {}. Cost: {}.", rank + 1, with_gain(remedy), remedy["cost"].text());
        if (const auto cautions = remedy["cautions"].texts(); !cautions.empty())
            text += fmt::format(" Note: {}.", fmt::join(cautions, "; "));
        section.blocks.emplace_back(Remark{text});
        if (std::string how = how_to_make(remedy); !how.empty())
            section.blocks.emplace_back(Listing{std::move(how)});
    }
    if (!others.empty())
        section.blocks.emplace_back(
            Remark{fmt::format("Also, in full in the JSON: {}.", fmt::join(others, "; "))});

    std::vector<std::string> useless;
    for (const Field& change : diagnosis["will_not_help"].items())
        if (change["gain"].exists()) useless.push_back(with_gain(change));
    if (!useless.empty())
        section.blocks.emplace_back(
            Remark{fmt::format("Modelled to gain under 10%: {}.", fmt::join(useless, "; "))});
    return section;
}

Section notes_section(const Field& diagnosis) {
    const Field cost = diagnosis["server"]["cost"];
    const double seconds = diagnosis["server"]["watched_s"].number();
    Section section{.title = "Notes"};
    section.paragraphs = {fmt::format(
        "The watch took {} samples of pg_stat_activity and {} of pg_locks, which kept one backend "
        "busy for {:.1f}% and {:.1f}% of the time.",
        cost["samples"].count(), cost["looks"].count(), 100 * cost["sampling_s"].number() / seconds,
        100 * cost["looking_s"].number() / seconds)};
    if (!diagnosis["observed"].items().empty() && !diagnosis["coverage"]["missing"].items().empty())
        section.paragraphs.push_back(diagnosis["coverage"]["summary"].text());
    if (const auto more = diagnosis["would_help"].texts(); !more.empty())
        section.paragraphs.push_back(fmt::format("These would help: {}.", fmt::join(more, "; ")));
    for (const std::string& caution : diagnosis["cautions"].texts())
        section.cautions.push_back(fmt::format("Caution: {}.", caution));
    return section;
}

}

std::string blocking_trees(const Field& diagnosis, bool only_outages) {
    std::string text;
    for (const Field& tree : diagnosis["blocking"].items()) {
        if (only_outages && !tree["stops_the_server"].flag()) continue;
        const std::string sessions =
            counted(tree["blocked_sessions"].count(), "session", "sessions");
        const double seconds = tree["blocked_s"].number();
        text +=
            fmt::format("At {:.0f} s, pid {} ", tree["seen_at_s"].number(), tree["pid"].count()) +
            (seconds < 1 ? fmt::format("had its turn, ahead of {}:\n", sessions)
                         : fmt::format("had blocked {} for {}:\n", sessions, in_seconds(seconds)));
        add_branch(text, tree, 0);
    }
    return text;
}

std::vector<Answer> diagnosis_answers(const Field& diagnosis) {
    std::vector<Answer> answers;
    for (const auto& [question, key] : {std::pair{"Limit", "limit"},
                                        {"Certainty", "certainty"},
                                        {"Headroom", "headroom"},
                                        {"Do first", "first_step"},
                                        {"Growth", "growth"}})
        if (const Field text = diagnosis["summary"][key]; text.exists())
            answers.push_back({question, text.text()});
    return answers;
}

std::vector<Section> diagnosis_sections(const Field& diagnosis) {
    std::vector<Section> sections{activity_section(diagnosis),     blocking_section(diagnosis),
                                  transactions_section(diagnosis), model_section(diagnosis),
                                  headroom_section(diagnosis),     remedies_section(diagnosis),
                                  notes_section(diagnosis)};
    if (!blocking_trees(diagnosis, true).empty()) std::swap(sections[0], sections[1]);
    std::erase_if(sections, [](const Section& section) {
        return section.paragraphs.empty() && section.blocks.empty();
    });
    return sections;
}

}
