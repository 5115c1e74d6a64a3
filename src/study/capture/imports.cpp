#include "imports.hpp"

#include "observation.hpp"
#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/csv.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace pgcontend::capture {
namespace {

// A row's cells by column. One that is missing or null is empty.
struct Cells {
    const CsvFile& file;
    const CsvRow& row;

    std::string text(std::string_view column) const {
        const auto index = file.find(column);
        if (!index || lower_case(row.cells[*index]) == "null") return "";
        return row.cells[*index];
    }
    std::string word(std::string_view column) const { return lower_case(trimmed(text(column))); }
    double real(std::string_view column) const {
        return word(column).empty() ? 0 : parse_real(file.with_decimal_point(word(column)));
    }
    Oid oid(std::string_view column) const {
        if (word(column).empty()) return 0;
        return static_cast<Oid>(
            parse_integer(file.with_decimal_point(word(column)), 0, UINT32_MAX));
    }
    bool flag(std::string_view column) const {
        const std::string value = word(column);
        return !value.empty() && value != "f" && (value == "t" || parse_bool(value));
    }
};

void for_each_row(const CsvFile& file, const std::function<void(const Cells&)>& use) {
    for (const CsvRow& row : file.rows)
        blaming(file.place(row.line), [&] { use({file, row}); });
}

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

CatalogEntry entry_of(const Cells& cells) {
    const std::string name = cells.text("relname");
    const std::string relkind(trimmed(cells.text("relkind")));
    return {.schema = cells.text("nspname"),
            .name = name.empty() ? fmt::format("relation_{}", cells.oid("relation")) : name,
            .relkind = relkind.empty() ? 'r' : relkind[0],
            .parent = cells.oid("parent"),
            .pages = cells.real("relpages") > 0 ? cells.oid("relpages") : 0,
            .shared = cells.word("database") == "0"};
}

}

std::optional<HeldLock> lock_from(std::string_view locktype, Oid relation, Oid classid, Oid objid,
                                  std::string_view mode, bool fastpath) {
    if (lower_case(mode) == "sireadlock") return std::nullopt;
    if (locktype == "relation")
        return HeldLock{LockTagType::relation, relation, 0, parse_lock_mode(mode), fastpath};
    if (locktype == "object")
        return HeldLock{LockTagType::object, classid, objid, parse_lock_mode(mode)};
    if (locktype == "advisory")
        return HeldLock{LockTagType::advisory, 0, std::uint64_t{classid} << 32 | objid,
                        parse_lock_mode(mode)};
    if (locktype == "transactionid" && parse_lock_mode(mode) == LockMode::exclusive)
        return HeldLock{LockTagType::transaction, 0, 0, LockMode::exclusive};
    return std::nullopt;
}

std::vector<StatementRow> read_statements(const std::string& path) {
    std::vector<StatementRow> rows;
    for_each_row(read_csv(path, {"query", "calls"}), [&](const Cells& cells) {
        const std::string id = queryid_of(cells);
        rows.push_back({id.empty() ? fmt::format("line_{}", cells.row.line) : id,
                        cells.text("query"), cells.real("calls"), cells.real("mean_exec_time")});
        if (rows.back().calls < 0 || rows.back().mean_exec_ms < 0 || rows.back().mean_exec_ms > 8e7)
            throw InputError("calls or mean_exec_time is out of range");
    });
    return rows;
}

std::vector<Script> top_statements(std::vector<StatementRow> rows, const Request& request) {
    // Each user has a row of their own.
    std::map<std::pair<std::string, std::string>, StatementRow*> first_rows;
    for (StatementRow& row : rows)
        if (const auto [first, added] = first_rows.try_emplace({row.queryid, row.query}, &row);
            !added)
            first->second->calls += std::exchange(row.calls, 0);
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
    if (scripts.empty()) throw InputError("pg_stat_statements shows no query that has a plan");
    if (!request.parameters_csv.empty()) add_samples(scripts, request);
    return scripts;
}

Observations import_locks(const std::string& path) {
    const CsvFile file = read_csv(path, {"locktype", "relation", "pid", "mode"});
    Observations seen;
    seen.source = "imported from pg_locks, so it has no times";
    std::map<Oid, std::set<HeldLock>> backends;
    std::set<Oid> scanned;
    for_each_row(file, [&](const Cells& cells) {
        const auto lock =
            lock_from(cells.word("locktype"), cells.oid("relation"), cells.oid("classid"),
                      cells.oid("objid"), cells.word("mode"), cells.flag("fastpath"));
        if (!lock) return;
        backends[cells.oid("pid")].insert(*lock);
        if (lock->type == LockTagType::relation) {
            if (lock->oid == 0) throw InputError("a relation lock needs the relation's OID");
            seen.catalog.try_emplace(lock->oid, entry_of(cells));
            // Unless the file says otherwise, an index must be taken to be in use.
            if (!file.find("scans") || cells.real("scans") > 0) scanned.insert(lock->oid);
        }
        if (backends.size() > 1) return;
        for (const char* name : copied_settings)
            if (file.find(name)) seen.server_settings[name] = cells.word(name);
        if (const Oid version = cells.oid("server_version_num"))
            seen.server_settings["server_version_num"] = std::to_string(version);
    });
    if (backends.empty())
        throw InputError(fmt::format("{}: it shows no lock; save pg_locks under load", path));

    // Backends with the same locks make one transaction.
    std::map<std::set<HeldLock>, std::size_t> numbers;
    for (const auto& [pid, locks] : backends) {
        const auto [number, added] = numbers.try_emplace(locks, seen.scripts.size());
        if (!added) {
            ++seen.scripts[number->second].weight;
            continue;
        }
        Effect effect;
        effect.taken.assign(locks.begin(), locks.end());
        for (const HeldLock& lock : locks)
            if (lock.type == LockTagType::relation && scanned.contains(lock.oid) &&
                seen.catalog[lock.oid].relkind == 'i')
                effect.accesses[lock.oid] = {.fetched = 1, .hits = 1, .scans = 1};
        ObservedScript& script = seen.scripts.emplace_back();
        script.name = fmt::format("pid_{}", pid);
        script.variants.push_back({"", 1, {{effect}}});
        script.incomplete = true;
    }
    return seen;
}

}
