#include "pg_stat_statements.hpp"

#include "cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pgcontend::capture {
namespace {

// A spreadsheet rounds a 64-bit id, but not one with a letter in front.
std::string queryid_of(const Cells& cells) {
    const std::string id = cells.word("queryid");
    return id.starts_with('q') ? id.substr(1) : id;
}

void add_samples(std::vector<Script>& scripts, const Request& request) {
    const CsvFile file = read_csv(request.parameters_csv, {"queryid"});
    for_each_row(file, [&](const Cells& cells) {
        const auto script = std::ranges::find(scripts, queryid_of(cells), &Script::name);
        if (script == scripts.end())
            return request.warn(fmt::format("{}: no captured statement has this queryid",
                                            file.place(cells.row.line)));
        Variables& sample = script->samples.emplace_back();
        for (const Placeholder& placeholder : script->commands[0].placeholders) {
            const auto column = file.find('$' + placeholder.name);
            if (!column)
                throw InputError(fmt::format("the statement needs a column ${}", placeholder.name));
            sample[placeholder.name] = cells.row.cells[*column];
        }
    });
}

// Each user has a row of their own. A statement's first row takes over the others' calls.
void merge_users(std::vector<StatementRow>& rows) {
    std::map<std::pair<std::string, std::string>, StatementRow*> first_rows;
    for (StatementRow& row : rows) {
        StatementRow& first = *first_rows.try_emplace({row.queryid, row.query}, &row).first->second;
        if (&first == &row || row.calls == 0) continue;
        first.calls += row.calls;
        first.mean_exec_ms += (row.mean_exec_ms - first.mean_exec_ms) * (row.calls / first.calls);
        row.calls = 0;
    }
}

}

std::vector<StatementRow> read_statements(const Request& request) {
    const CsvFile file = read_csv(request.statements_csv, {"query", "calls"});
    if (const auto doubt = file.doubt()) request.warn(*doubt);
    std::vector<StatementRow> rows;
    for_each_row(file, [&](const Cells& cells) {
        const std::string id = queryid_of(cells);
        rows.push_back({id.empty() ? fmt::format("line_{}", cells.row.line) : id,
                        cells.text("query"), cells.real("calls"), cells.real("mean_exec_time")});
        if (rows.back().calls < 0 || rows.back().mean_exec_ms < 0 || rows.back().mean_exec_ms > 8e7)
            throw InputError(
                "calls or mean_exec_time is out of range; give a count, and milliseconds");
    });
    return rows;
}

std::vector<Script> top_statements(std::vector<StatementRow> rows, const Request& request) {
    merge_users(rows);
    std::ranges::stable_sort(rows, std::greater{}, &StatementRow::calls);

    std::vector<Script> scripts;
    for (const StatementRow& row : rows) {
        if (scripts.size() == request.top || row.calls == 0) break;
        try {
            if (auto command = parse_normalised(row.query, "statement " + row.queryid))
                scripts.push_back({.name = row.queryid,
                                   .weight = row.calls,
                                   .commands = {std::move(*command)},
                                   .imported = true,
                                   .samples = {},
                                   .mean_execution = from_seconds(row.mean_exec_ms / 1000)});
        } catch (const InputError& error) {
            request.warn(fmt::format("left out {}", error.what()));
        }
    }
    if (scripts.empty())
        throw InputError(
            fmt::format("{} shows no query that has a plan; run the application first",
                        request.live_statements ? "pg_stat_statements" : request.statements_csv));
    if (!request.parameters_csv.empty()) add_samples(scripts, request);
    return scripts;
}

}
