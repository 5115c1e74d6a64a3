// From rows of pg_locks, live or saved, to locks.
#include "cells.hpp"
#include "observation.hpp"
#include "pgcontend/config/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pgcontend::capture {
namespace {

using Locks = std::set<HeldLock>;

// A misspelt type must not pass for one that is left out.
std::string locktype_of(const Cells& cells) {
    static const std::vector<std::string_view> known{
        "relation",        "extend",    "frozenid",          "page",   "tuple",    "transactionid",
        "virtualxid",      "spectoken", "speculative token", "object", "userlock", "advisory",
        "applytransaction"};
    std::string type = cells.word("locktype");
    if (std::ranges::count(known, type) == 0)
        throw InputError(fmt::format("unknown locktype {}; {}", in_quotes(type),
                                     suggestion(type, known, "remove the row")));
    return type;
}

CatalogEntry entry_of(const Cells& cells) {
    const std::string name = cells.text("relname");
    const std::string relkind(trimmed(cells.text("relkind")));
    if (relkind.size() > 1 || relkind.find_first_not_of("riStvmcfpI") != std::string::npos)
        throw InputError(fmt::format(
            "relkind: {} is none of pg_class's; keep their letter case, since i and I differ",
            in_quotes(relkind)));
    return {.schema = cells.text("nspname"),
            .name = name.empty() ? fmt::format("relation_{}", cells.oid("relation")) : name,
            .relkind = relkind.empty() ? 'r' : relkind[0],
            .parent = cells.oid("parent"),
            .pages = cells.real("relpages") > 0 ? cells.oid("relpages") : 0,
            .shared = cells.word("database") == "0"};
}

Variables settings_in(const Cells& cells) {
    Variables settings;
    for (const char* name : copied_settings) {
        if (cells.word(name).empty()) continue;
        const std::string value = cells.file.with_decimal_point(cells.word(name));
        // Here a bad value can still be refused with its line.
        settings[name] =
            setting_text(resolve({{name, value, cells.file.place(cells.row.line)}}), name);
    }
    if (const Oid version = cells.oid("server_version_num"))
        settings["server_version_num"] = std::to_string(version);
    return settings;
}

// Backends with the same locks make one transaction.
std::vector<ObservedScript> scripts_of(const std::map<Oid, Locks>& backends,
                                       const std::set<Oid>& scanned_indexes) {
    std::vector<ObservedScript> scripts;
    std::map<Locks, std::size_t> numbers;
    for (const auto& [pid, locks] : backends) {
        const auto [number, added] = numbers.try_emplace(locks, scripts.size());
        if (!added) {
            ++scripts[number->second].weight;
            continue;
        }
        Effect effect;
        effect.taken.assign(locks.begin(), locks.end());
        for (const HeldLock& lock : locks)
            if (lock.type == LockTagType::relation && scanned_indexes.contains(lock.oid))
                effect.accesses[lock.oid] = {.fetched = 1, .hits = 1, .scans = 1};
        ObservedScript& script = scripts.emplace_back();
        script.name = fmt::format("pid_{}", pid);
        script.variants.push_back({"", 1, {{effect}}});
        script.incomplete = true;
    }
    return scripts;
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

Observations import_locks(const std::string& path) {
    const CsvFile file = read_csv(path, {"locktype", "relation", "pid", "mode"});
    Observations seen;
    seen.source = "imported from pg_locks, so it has no times";
    std::map<Oid, Locks> backends;
    std::set<Oid> scanned_indexes;
    for_each_row(file, [&](const Cells& cells) {
        const auto lock = lock_from(locktype_of(cells), cells.oid("relation"), cells.oid("classid"),
                                    cells.oid("objid"), cells.word("mode"), cells.flag("fastpath"));
        if (!lock) return;
        if (seen.server_settings.empty()) seen.server_settings = settings_in(cells);
        backends[cells.oid("pid")].insert(*lock);
        if (lock->type != LockTagType::relation) return;
        if (lock->oid == 0) throw InputError("a relation lock needs the relation's OID");
        const CatalogEntry& entry =
            seen.catalog.try_emplace(lock->oid, entry_of(cells)).first->second;
        // Unless the file says otherwise, an index must be taken to be in use.
        if ((!file.find("scans") || cells.real("scans") > 0) && entry.relkind == 'i')
            scanned_indexes.insert(lock->oid);
    });
    if (backends.empty())
        throw InputError(fmt::format("{}: it shows no lock; save pg_locks under load", path));
    // In a file that was put in lower case, I has become i.
    for (auto& [oid, entry] : seen.catalog)
        if (const auto table = seen.catalog.find(entry.parent);
            entry.relkind == 'i' && table != seen.catalog.end() && table->second.relkind == 'p') {
            entry.relkind = 'I';
            scanned_indexes.erase(oid);
        }
    seen.scripts = scripts_of(backends, scanned_indexes);
    return seen;
}

}
