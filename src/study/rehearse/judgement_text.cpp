#include "render.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/output/wording.hpp"
#include "pgcontend/study/rehearse/judgement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

namespace pgcontend::rehearse {
namespace {

using Sentences = std::vector<std::string>;

constexpr std::size_t max_listed_statements = 100;
constexpr std::size_t max_listed_locks = 5;
constexpr std::size_t line_width = 100;
constexpr Duration noticeable = std::chrono::milliseconds(10);

std::string in_seconds(double seconds) {
    return seconds < 0.9995 ? fmt::format("{:.0f} ms", seconds * 1000)
                            : output::figure(seconds) + " s";
}
std::string in_seconds(Duration time) {
    return in_seconds(to_seconds(time));
}

// On one line, and cut between characters.
std::string opening_of(const std::string& sql) {
    constexpr std::size_t max_bytes = 80;
    std::string text;
    for (const char c : sql) {
        if (text.size() >= max_bytes && (c & 0xc0) != 0x80) return text + "...";
        const bool is_space = c == ' ' || c == '\n' || c == '\t';
        if (!is_space || !text.ends_with(' ')) text += is_space ? ' ' : c;
    }
    return text;
}

std::string locks_text(const StatementReport& report) {
    if (report.locks.empty()) return "nothing new";
    std::string text;
    std::optional<LockMode> mode;
    const std::size_t shown = std::min(report.locks.size(), max_listed_locks);
    for (const TakenLock& lock : std::span(report.locks).first(shown)) {
        if (std::exchange(mode, lock.mode) == lock.mode)
            text += ", " + lock.relation;
        else
            text += fmt::format("{}{} on {}", text.empty() ? "" : ", then ", name(lock.mode),
                                lock.relation);
    }
    return shown < report.locks.size()
               ? fmt::format("{} and {} more", text, report.locks.size() - shown)
               : text;
}

std::string work_text(const StatementReport& report) {
    const std::string kind = output::in_words(work_keys[static_cast<std::size_t>(report.work)]);
    if (!report.time) return kind + ", of unknown size";
    if (report.assumed == Duration::zero()) return kind + ", " + in_seconds(*report.time);
    const auto [low, high] = report.time_range();
    return fmt::format("{}, about {} ({} to {})", kind, in_seconds(*report.time), in_seconds(low),
                       in_seconds(high));
}

std::string hold_text(const StatementFate& fate) {
    Sentences parts;
    if (fate.hold || fate.has_failed) parts.push_back(fate.hold ? in_seconds(*fate.hold) : "never");
    if (fate.waited >= noticeable) parts.push_back("waits " + in_seconds(fate.waited));
    if (fate.has_failed) parts.emplace_back("fails");
    return parts.empty() ? "not reached" : fmt::to_string(fmt::join(parts, ", "));
}

std::string stalls_text(const StatementFate& fate) {
    constexpr std::size_t max_names = 4;
    std::vector<std::pair<Duration, std::string>> stalls;
    for (const auto& [who, stalled] : fate.stalled)
        stalls.emplace_back(stalled.longest, who);
    std::ranges::sort(stalls, std::greater());
    Sentences parts;
    for (const auto& [longest, who] : std::span(stalls).first(std::min(stalls.size(), max_names)))
        parts.push_back(fmt::format("{} for {}", who, in_seconds(longest)));
    if (stalls.size() > max_names)
        parts.push_back(fmt::format("{} more", stalls.size() - max_names));
    return parts.empty() ? "nobody" : fmt::to_string(fmt::join(parts, ", "));
}

// Those that lock nothing and take no time are left out, and of very many, those that stall least.
output::Table statements_table(const Rehearsals& rehearsals) {
    const bool was_run = !rehearsals.scenarios.empty();
    const auto fate_of = [&](std::size_t index) {
        return was_run ? rehearsals.worst().timeline.statements[index] : StatementFate{};
    };
    std::vector<std::size_t> shown;
    for (std::size_t index = 0; index < rehearsals.statements.size(); ++index)
        if (const StatementReport& report = rehearsals.statements[index];
            !report.locks.empty() || report.time != Duration::zero())
            shown.push_back(index);
    std::ranges::stable_partition(shown, [&](std::size_t index) {
        const StatementFate fate = fate_of(index);
        return !fate.stalled.empty() || fate.has_failed;
    });
    shown.resize(std::min(shown.size(), max_listed_statements));
    std::ranges::sort(shown);

    output::Table table{
        .columns = {
            "Line", {"Statement", output::Column::code}, "Locks", "Work", "Held", "Stalls"}};
    const StatementReport* culprit = nullptr; // The latest to stall somebody.
    for (const std::size_t index : shown) {
        const StatementReport& report = rehearsals.statements[index];
        const StatementFate fate = fate_of(index);
        if (!fate.stalled.empty()) culprit = &report;
        const bool prolongs = fate.stalled.empty() && culprit != nullptr && fate.hold &&
                              culprit->transaction == report.transaction &&
                              report.time >= noticeable;
        table.rows.push_back(
            {fmt::format("{}:{}", std::filesystem::path(report.file).filename().string(),
                         report.line),
             opening_of(report.sql), locks_text(report), work_text(report),
             was_run ? hold_text(fate) : "not known",
             !was_run   ? "not known"
             : prolongs ? fmt::format("prolongs the stall of line {}", culprit->line)
                        : stalls_text(fate)});
    }
    return table;
}

std::string outcome_text(const Scenario& scenario) {
    constexpr std::array words{"gets through after", "fails after", "is cancelled after",
                               "has not finished after"};
    const Timeline& timeline = scenario.timeline;
    const Duration start = *session_named("").start;
    std::string text = fmt::format("it {} {}", words[static_cast<std::size_t>(timeline.verdict)],
                                   in_seconds(timeline.ended - start));
    for (auto event = timeline.events.rbegin();
         event != timeline.events.rend() && timeline.verdict == Verdict::gave_up; ++event)
        if (event->who == migration_name && event->kind >= Event::Kind::timed_out &&
            event->kind <= Event::Kind::out_of_shared_memory) {
            text += event->kind == Event::Kind::timed_out  ? " (timeout)"
                    : event->kind == Event::Kind::deadlock ? " (deadlock)"
                                                           : " (out of shared memory)";
            break;
        }
    const Stalls& stalls = timeline.stalls;
    const char* const bound = stalls.is_abridged || stalls.unfinished > 0 ? "at least " : "";
    if (stalls.queries == 0)
        text += ", and no query stalls.";
    else
        text += fmt::format(". The longest stall is {}, and {}{}.", in_seconds(stalls.longest),
                            bound, counted(stalls.queries, "query queues", "queries queue"));
    if (timeline.drain() >= noticeable)
        text += fmt::format(" The queue takes {}{} more to drain.", bound,
                            in_seconds(timeline.drain()));
    for (const auto& [failure, queries] : timeline.failures)
        text += fmt::format(" {}: {}.", counted(queries, "query fails", "queries fail"), failure);
    return text;
}

Sentences outcomes_of(const Rehearsals& rehearsals) {
    if (rehearsals.scenarios.empty()) return {};
    Sentences sentences{"Usually " + outcome_text(rehearsals.scenarios.front())};
    if (const Scenario& worst = rehearsals.worst(); !worst.luck.empty())
        sentences.push_back(fmt::format("At worst, with {}, {}", worst.luck, outcome_text(worst)));
    if (rehearsals.chance)
        sentences.push_back(
            fmt::format("Arriving at a random moment, it gets through {:.0f}% of the time.",
                        *rehearsals.chance * 100));
    return sentences;
}

Sentences findings_of(const Judgement& judgement) {
    Sentences sentences = outcomes_of(judgement.rehearsals);
    for (const Exhaustion& full : judgement.exhaustions) {
        const std::string when = in_seconds(full.time - *session_named("").start);
        sentences.push_back(
            full.what == "max_connections"
                ? fmt::format("Within {}, an application that opens a connection for each waiting "
                              "query has used up max_connections ({}).",
                              when, full.limit)
                : fmt::format("Within {}, every connection of the {} ({}) is stuck, so queries of "
                              "other tables wait too.",
                              when, full.what == "clients" ? "traffic" : "pool", full.limit));
    }
    if (const LockTableNeed& need = judgement.lock_table; need.max_locks_per_transaction)
        sentences.push_back(fmt::format(
            "One transaction takes {} locks, and the lock table is sized for {}, so it {}. Set "
            "max_locks_per_transaction = {}, which needs a restart, or commit more often.",
            need.entries, need.sized_for,
            judgement.rehearsals.runs_out_of_locks() ? "will fail"
                                                     : "fails unless spare shared memory is left",
            *need.max_locks_per_transaction));
    return sentences;
}

// Empty if there is no gate, and all is known.
std::string gate_text(const Judgement& judgement) {
    if (!judgement.unknown_sizes.empty()) return "Not judged: " + question_about_sizes(judgement);
    const std::optional<Duration>& limit = judgement.request.max_stall;
    if (!limit) return "";
    if (!judgement.fails_the_gate())
        return fmt::format("Passed: no stall is longer than {}.", format_duration(*limit));
    const Scenario& worst = judgement.rehearsals.worst();
    return !worst.got_through()
               ? "Failed: the migration does not get through."
               : fmt::format("Failed: a stall of {} is longer than {}.",
                             in_seconds(worst.timeline.stalls.longest), format_duration(*limit));
}

Sentences notes_of(const Judgement& judgement) {
    Sentences notes = judgement.notes;
    const WorkRates& rates = judgement.request.rates;
    if (std::ranges::any_of(judgement.rehearsals.statements,
                            [](const auto& report) { return report.assumed > Duration::zero(); }))
        notes.push_back(fmt::format(
            "times assume these rows a second: scan={:.0f}, foreign_key={:.0f}, rewrite={:.0f}, "
            "index_build={:.0f} and rows={:.0f}, and reading at {:.0f} MB/s; set your server's "
            "with "
            "--work-rate, or a statement's time with --time-of",
            rates.scan, rates.foreign_key, rates.rewrite, rates.index_build, rates.rows,
            rates.bytes / (1 << 20)));
    return notes;
}

std::string heading_of(const Judgement& judgement) {
    std::string text = fmt::format(
        "Locks and work measured on PostgreSQL {}; times and stalls modelled", judgement.release);
    if (!judgement.rehearsals.scenarios.empty())
        text += ", under " + judgement.rehearsals.scenarios[0].timeline.workload;
    return text;
}

Sentences safer_findings(const SaferForm& safer) {
    Sentences sentences = outcomes_of(safer.rehearsals);
    if (safer.retries > 0)
        sentences.push_back(fmt::format(
            "It was rehearsed with --retries {}: a transaction that times out must be run again.",
            safer.retries));
    sentences.insert(sentences.end(), safer.cautions.begin(), safer.cautions.end());
    return sentences;
}

std::string paragraphs(const Sentences& sentences, const std::string& prefix = "") {
    std::string text;
    for (const std::string& sentence : sentences)
        text += wrapped(printable(prefix + sentence), line_width, 0, 2);
    return text;
}

std::string markdown_list(const Sentences& sentences) {
    std::string text;
    for (const std::string& sentence : sentences)
        text += "- " + output::markdown_text(sentence) + '\n';
    return text.empty() ? text : text + '\n';
}

}

std::string render_text(const Judgement& judgement) {
    std::string text =
        paragraphs(judgement.doubts, "Warning: ") + paragraphs({heading_of(judgement)});
    const output::Table table = statements_table(judgement.rehearsals);
    for (const output::Json::Array& row : table.rows) {
        text += fmt::format("\n{}  {}\n", printable(row[0].text()), printable(row[1].text()));
        for (std::size_t column = 2; column < row.size(); ++column)
            text += wrapped(table.columns[column].title + ": " + printable(row[column].text()),
                            line_width, 4, 6);
    }
    if (!judgement.rehearsals.scenarios.empty())
        text += blocking_text(judgement.rehearsals.worst().timeline);
    text += '\n' + paragraphs(findings_of(judgement));
    if (judgement.safer)
        text += fmt::format("\nA safer form:\n\n{}\n{}", judgement.safer->sql,
                            paragraphs(safer_findings(*judgement.safer)));
    if (const Sentences notes = notes_of(judgement); !notes.empty())
        text += '\n' + paragraphs(notes, "note: ");
    if (const std::string gate = gate_text(judgement);
        !gate.empty() && judgement.unknown_sizes.empty())
        text += '\n' + paragraphs({gate});
    return text;
}

std::string render_markdown(const Judgement& judgement) {
    std::string text = "### Migration rehearsal\n\n";
    if (const std::string gate = gate_text(judgement); !gate.empty())
        text += fmt::format("**{}**\n\n", output::markdown_text(gate));
    for (const std::string& doubt : judgement.doubts)
        text += fmt::format("Warning: {}\n\n", output::markdown_text(doubt));
    text += markdown_list(findings_of(judgement)) +
            output::render_markdown(statements_table(judgement.rehearsals)) + '\n';
    if (judgement.safer) {
        std::string fence = "```";
        while (judgement.safer->sql.find(fence) != std::string::npos)
            fence += '`';
        text += fmt::format("#### A safer form\n\n{0}sql\n{1}{0}\n\n{2}", fence,
                            judgement.safer->sql, markdown_list(safer_findings(*judgement.safer)));
    }
    Sentences notes = notes_of(judgement);
    notes.insert(notes.begin(), heading_of(judgement));
    return text + "#### Notes\n\n" + markdown_list(notes);
}

}
