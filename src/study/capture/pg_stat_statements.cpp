#include "pg_stat_statements.hpp"

#include "cells.hpp"
#include "pgcontend/sql/normalized.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace pgcontend::capture {
namespace {

// A spreadsheet rounds a 64-bit id, but not one with a letter in front.
std::string queryid_of(const Cells& cells) {
    const std::string id = cells.word("queryid");
    return id.starts_with('q') ? id.substr(1) : id;
}

void add_samples(std::vector<Script>& scripts, const Request& request) {
    const CsvFile file = read_csv(request.parameters_csv, {"queryid"}, ShortRows::padded);
    for_each_row(file, [&](const Cells& cells) {
        const auto script = std::ranges::find(scripts, queryid_of(cells), &Script::name);
        if (script == scripts.end())
            return request.warn(fmt::format("{}: no captured statement has this queryid",
                                            file.place(cells.row.line)));
        Variables& sample = script->samples.emplace_back();
        for (const sql::Placeholder& placeholder : script->commands[0].placeholders) {
            const auto column = file.find('$' + placeholder.name);
            if (!column)
                throw InputError(fmt::format("the statement needs a column ${}", placeholder.name));
            sample[placeholder.name] = cells.row.cells[*column];
        }
    });
}

bool is_unreadable(const StatementRow& row) {
    return trimmed(row.query).empty() ||
           lower_case(trimmed(row.query)) == "<insufficient privilege>";
}

// Each user has a row of their own. A statement's first row takes over the others' counts.
void merge_users(std::vector<StatementRow>& rows) {
    std::map<std::pair<std::string, std::string>, StatementRow*> first_rows;
    for (StatementRow& row : rows) {
        if (is_unreadable(row)) continue;
        StatementRow& first = *first_rows.try_emplace({row.queryid, row.query}, &row).first->second;
        if (&first == &row) continue;
        first.calls += std::exchange(row.calls, 0);
        first.exec_ms += row.exec_ms;
        first.plan_ms += row.plan_ms;
        first.plans += row.plans;
    }
}

// Utility statements that take none of the locks and pages of the application's tables, or that
// are no part of its traffic.
bool is_housekeeping(std::string_view word) {
    return sql::is_among(word, {"set", "reset", "show", "discard", "deallocate", "prepare",
                                "execute", "close", "listen", "unlisten", "load", "explain",
                                "analyze", "analyse", "vacuum", "checkpoint"});
}

bool is_working_utility(std::string_view word) {
    return sql::is_among(word, {"call",   "do",       "copy",    "declare",  "fetch",  "move",
                                "lock",   "notify",   "refresh", "truncate", "create", "alter",
                                "drop",   "reindex",  "cluster", "comment",  "grant",  "revoke",
                                "import", "reassign", "security"});
}

std::string count_of(const Traffic& traffic) {
    return counted(traffic.statements, "statement", "statements");
}

StatementRow row_of(const Cells& cells) {
    const std::string id = queryid_of(cells);
    const double calls = cells.real("calls");
    const StatementRow row{id.empty() ? fmt::format("line_{}", cells.row.line) : id,
                           cells.text("query"),
                           calls,
                           cells.file.find("mean_exec_time") ? calls * cells.real("mean_exec_time")
                                                             : cells.real("total_exec_time"),
                           cells.real("total_plan_time"),
                           cells.real("plans")};
    constexpr double most_calls = 0x1p63, longest_ms = 8e7;
    if (calls < 0 || calls > most_calls || std::min(row.exec_ms, row.plan_ms) < 0 ||
        row.exec_ms > calls * longest_ms || row.plan_ms > most_calls)
        throw InputError("calls or a time is out of range; give a count, and milliseconds");
    return row;
}

}

Statements read_statements(const Request& request) {
    const CsvFile file = read_csv(request.statements_csv, {"query", "calls"});
    if (const auto doubt = file.doubt()) request.warn(*doubt);
    Statements statements;
    statements.has_times = file.find("mean_exec_time") || file.find("total_exec_time");
    std::set<Oid> databases;
    for_each_row(file, [&](const Cells& cells) {
        databases.insert(cells.oid("dbid"));
        if (databases.size() > 1)
            throw InputError("dbid: this row is of a second database; export only one, with the "
                             "query in docs/capture.md");
        statements.tracks_utility = cells.flag("track_utility");
        statements.has_evicted = cells.real("dealloc") > 0;
        if (!file.find("toplevel") || cells.flag("toplevel"))
            statements.rows.push_back(row_of(cells));
    });
    return statements;
}

std::vector<Script> Ledger::top_scripts(Statements statements, const Request& request) {
    std::vector<StatementRow> rows = std::exchange(statements.rows, {});
    source_ = std::move(statements);
    std::erase_if(rows, [](const StatementRow& row) {
        return row.query.find(trimmed(server::own_query_mark)) != std::string::npos;
    });
    merge_users(rows);
    std::ranges::stable_sort(rows, std::greater{}, &StatementRow::calls);

    std::vector<Script> scripts;
    for (const StatementRow& row : rows)
        if (row.calls > 0) enter(row, request, scripts);
    if (scripts.empty())
        throw InputError(
            fmt::format("{} shows no query that has a plan; {}",
                        request.live_statements ? "pg_stat_statements" : request.statements_csv,
                        unreadable_.statements > 0
                            ? fmt::format("the role may not read {}, so grant it pg_read_all_stats",
                                          count_of(unreadable_))
                            : "run the application first"));
    if (!request.parameters_csv.empty()) add_samples(scripts, request);
    return scripts;
}

void Ledger::enter(const StatementRow& row, const Request& request, std::vector<Script>& scripts) {
    const Traffic traffic{1, row.calls, row.exec_ms + row.plan_ms};
    const auto book = [&](Traffic& account) { account += traffic; };
    if (is_unreadable(row)) return book(unreadable_);

    const std::string place = "statement " + printable(row.queryid);
    const bool has_room = scripts.size() < request.top;
    const auto refuse = [&](std::string_view why) {
        if (has_room) request.warn(fmt::format("left out {}", why));
        book(has_room ? left_out_ : beyond_top_);
    };
    sql::Normalized statement;
    try {
        statement = sql::read_normalized(row.query, place);
    } catch (const InputError& error) {
        return refuse(error.what());
    }

    using Kind = sql::Command::Kind;
    const sql::Command& command = statement.command;
    if (command.kind == Kind::begin) return book(begins_);
    // Not ROLLBACK, which earlier captures ran too.
    if (command.kind == Kind::commit) return book(commits_);
    if (command.kind != Kind::sql || is_housekeeping(command.word)) return;
    if (is_working_utility(command.word)) return book(working_utilities_);
    if (!statement.is_one_statement || !command.can_be_planned())
        return refuse(place + ": it is not one whole query");
    if (!has_room) return book(beyond_top_);

    scripts.push_back({.name = row.queryid,
                       .weight = row.calls,
                       .commands = {command},
                       .imported = true,
                       .mean_execution = from_seconds(row.exec_ms / row.calls / 1000),
                       .traffic = traffic,
                       .is_always_planned = row.plans >= row.calls,
                       .has_squashed_list = statement.has_squashed_list});
}

// A transaction holds the locks of all its statements at once, which no row shows.
std::optional<Gap> Ledger::lost_boundaries() const {
    const double blocks = std::max(begins_.calls, commits_.calls);
    if (blocks == 0 && source_.tracks_utility && unreadable_.statements == 0) return std::nullopt;
    return Gap{Gap::Kind::no_boundaries,
               fmt::format("which statements share a transaction and hold their locks together, {} "
                           "(give such transactions as scripts, with -f)",
                           blocks > 0 ? "as they did " + counted(static_cast<std::uint64_t>(
                                                                     std::min(blocks, 0x1p63)),
                                                                 "time", "times")
                                      : "if any do")};
}

Coverage Ledger::coverage() const {
    Traffic all = captured_;
    for (const Traffic& absent : {left_out_, unreadable_, beyond_top_})
        all += absent;
    Coverage coverage;
    if (all.calls > 0) coverage.calls = captured_.calls / all.calls;
    if (all.ms > 0 && source_.has_times) coverage.time = captured_.ms / all.ms;

    using Kind = Gap::Kind;
    const auto add = [&](Kind kind, const Traffic& traffic, std::string_view why) {
        if (traffic.statements > 0)
            coverage.missing.push_back({kind, count_of(traffic) + ' ' + std::string(why)});
    };
    add(Kind::left_out, left_out_,
        "that the server would not plan or run (capture as a role that may, or give scripts with "
        "-f)");
    add(Kind::unreadable, unreadable_, "that the role may not read (grant it pg_read_all_stats)");
    add(Kind::beyond_top, beyond_top_, "beyond the most called (raise --top)");
    constexpr double slight = 1 - Coverage::nearly_all;
    if (working_utilities_.calls > slight * all.calls || working_utilities_.ms > slight * all.ms)
        add(Kind::unknown, working_utilities_,
            "with no plan, such as procedure calls, bulk loads or DDL, which the shares omit (give "
            "scripts with -f)");
    if (source_.has_evicted)
        coverage.missing.push_back(
            {Kind::unknown,
             "the statements that pg_stat_statements has evicted (raise its max, or reset it)"});
    if (!coverage.time)
        coverage.missing.push_back(
            {Kind::no_times, "the statements' times (export mean_exec_time too)"});
    if (const auto gap = lost_boundaries()) coverage.missing.push_back(*gap);
    return coverage;
}

}
