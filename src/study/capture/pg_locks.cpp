// From saved rows of pg_locks to locks.
#include "cells.hpp"
#include "observation.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/sql/token.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

void add_index_facts(const Cells& cells, Relation& index) {
    index.part_of = cells.oid("part_of");
    index.unique = cells.flag("is_unique");
    index.supports_foreign_key = cells.flag("foreign_key");
    const double scans = cells.real("scans");
    if (scans < 0 || scans > 0x1p63) throw InputError("scans: it is out of range; give a count");
    if (!cells.word("scans").empty()) index.scans = static_cast<std::uint64_t>(std::ceil(scans));
    // A fact that is missing must not pass for one that is false.
    if (index.is_idle() && index.part_of == 0 && cells.file.find("part_of") &&
        !cells.word("is_unique").empty() && !cells.word("foreign_key").empty())
        index.definition = trimmed(cells.text("definition"));
}

// What needs the rows of other relations.
void settle_indexes(Catalog& catalog, bool has_sums) {
    using enum RelationKind;
    const auto is_of_kind = [&](Oid oid, RelationKind kind) {
        return catalog.find(oid) != nullptr && catalog.relation(oid).kind == kind;
    };
    for (std::size_t place = 0; place < catalog.size(); ++place)
        catalog.update(catalog[place].oid, [&](Relation& entry) {
            // In a file that was put in lower case, I has become i.
            if (entry.kind == index && is_of_kind(entry.parent, partitioned_table))
                entry.kind = partitioned_index;
            if (entry.kind != partitioned_index) return;
            entry.definition.clear(); // The partitions that nobody has locked are unknown.
            if (!has_sums) entry.scans.reset(); // Its own count is always zero.
        });
    for (const Relation& entry : catalog)
        if (!is_of_kind(entry.part_of, partitioned_index) || entry.part_of == entry.oid)
            catalog.update(entry.oid, [](Relation& loose) { loose.part_of = 0; });
}

// Without the column, a share lock on a transaction is still known to be a wait for its end.
bool is_awaited(const Cells& cells, std::string_view locktype) {
    if (!cells.word("granted").empty()) return !cells.flag("granted");
    return (locktype == "transactionid" || locktype == "virtualxid") &&
           cells.word("mode") == "sharelock";
}

std::string_view awaited_thing(std::string_view locktype) {
    if (locktype == "transactionid" || locktype == "tuple" || locktype.starts_with("spec"))
        return "a row";
    if (locktype == "relation") return "a table or an index";
    if (locktype == "extend") return "a relation to be extended";
    if (locktype == "virtualxid") return "older transactions";
    return locktype == "advisory" ? "an advisory lock" : "another kind of lock";
}

// The backends in the file, and what they wait for.
struct Sessions {
    std::map<Oid, Locks> held; // Only of those that hold a lock which has a step.
    std::set<Oid> all;
    std::set<Oid> workers;
    std::map<Oid, std::string_view> waiting;
};

// Two backends cannot both hold these, so one only waits.
bool has_conflict(const Sessions& sessions) {
    std::map<HeldLock, ModeSet> modes_by_object;
    for (const auto& [pid, locks] : sessions.held) {
        const auto modes_on = [&](const HeldLock& lock) -> ModeSet& {
            return modes_by_object[{lock.type, lock.oid, lock.id}];
        };
        for (const HeldLock& lock : locks)
            if (lock.type != LockTagType::transaction && modes_on(lock).conflicts_with(lock.mode))
                return true;
        for (const HeldLock& lock : locks)
            modes_on(lock).add(lock.mode);
    }
    return false;
}

std::vector<Gap> gaps_of(const Sessions& sessions, bool says_granted) {
    std::vector<Gap> gaps;
    std::map<std::string_view, std::size_t> waiters;
    for (const auto& [pid, thing] : sessions.waiting)
        ++waiters[thing];
    const std::string of_all = counted(sessions.all.size(), "session", "sessions");
    for (const auto& [thing, count] : waiters)
        gaps.push_back(
            {Gap::Kind::waiting,
             fmt::format("the wait of {} of {} for {} (pg_blocking_pids names the holder)", count,
                         of_all, thing)});
    if (!says_granted && has_conflict(sessions))
        gaps.push_back(
            {Gap::Kind::waiting,
             "which of the locks that conflict were only awaited (export the column granted too)"});
    if (!sessions.workers.empty())
        gaps.push_back({Gap::Kind::parallel_workers,
                        fmt::format("the ties to their leaders of the parallel workers, {} of {} "
                                    "(only plans without workers can be replayed)",
                                    sessions.workers.size(), of_all)});
    gaps.push_back({Gap::Kind::no_times, "times, rates and the locks still to be taken, which "
                                         "pg_locks does not show (capture scripts with -f)"});
    return gaps;
}

// The cast to regclass turns an OID into a name, which then gets an OID that is made up.
class Regclasses {
public:
    explicit Regclasses(const CsvFile& file) {
        for_each_row(file, [&](const Cells& cells) {
            if (!is_name(cells, "relation")) real_oids_.insert(cells.oid("relation"));
        });
    }

    bool has_made_up_oids() const { return !oids_.empty(); }

    Relation in(const Cells& cells, std::string_view column) {
        if (!is_name(cells, column)) return server_relation(cells.oid(column));
        const std::string text = cells.text(column);
        const auto tokens = sql::scan(text, column);
        if (tokens.size() != 1 && (tokens.size() != 3 || !tokens[1].is(".")))
            throw InputError(
                fmt::format("{}: {} is neither an OID nor a regclass", column, in_quotes(text)));
        const std::string schema = tokens.size() == 3 ? tokens[0].name() : "";
        Oid& oid = oids_[{schema, tokens.back().name()}];
        while (oid == 0 || real_oids_.contains(oid))
            oid = next_oid_++;
        return server_relation(oid, schema, tokens.back().name());
    }

private:
    static bool is_name(const Cells& cells, std::string_view column) {
        return cells.word(column).find_first_of("+-.0123456789") != 0 &&
               !cells.word(column).empty();
    }

    std::set<Oid> real_oids_;
    std::map<std::pair<std::string, std::string>, Oid> oids_;
    Oid next_oid_ = first_user_oid;
};

Relation entry_of(const Cells& cells, Relation entry) {
    if (!cells.text("relname").empty())
        entry = server_relation(entry.oid, cells.text("nspname"), cells.text("relname"));
    const std::string relkind(trimmed(cells.text("relkind")));
    if (relkind.size() > 1 || relkind.find_first_not_of("riStvmcfpI") != std::string::npos)
        throw InputError(fmt::format(
            "relkind: {} is none of pg_class's; keep their letter case, since i and I differ",
            in_quotes(relkind)));
    if (!relkind.empty()) entry.kind = static_cast<RelationKind>(relkind[0]);
    entry.parent = cells.oid("parent");
    entry.pages = cells.real("relpages") > 0 ? cells.oid("relpages") : 0;
    entry.shared = cells.word("database") == "0";
    if (entry.is_index()) add_index_facts(cells, entry);
    return entry;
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

// Every row repeats these.
void read_server(const Cells& cells, Observations& seen) {
    seen.server_settings = settings_in(cells);
    seen.counts_accesses = cells.word("track_counts").empty() || cells.flag("track_counts");
    if (cells.word("statistics_seconds").empty() || !seen.counts_accesses) return;
    constexpr double century = 100 * 365 * 86400.0;
    seen.statistics_age = from_seconds(std::clamp(cells.real("statistics_seconds"), 0.0, century));
}

// Backends with the same locks make one transaction.
std::vector<ObservedScript> scripts_of(const std::map<Oid, Locks>& backends,
                                       const Catalog& catalog) {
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
        // Unless the file says otherwise, an index must be taken to be in use.
        for (const HeldLock& lock : locks)
            if (lock.type == LockTagType::relation &&
                catalog.relation(lock.oid).kind == RelationKind::index &&
                catalog.relation(lock.oid).scans != 0U)
                effect.accesses[lock.oid] = {.fetched = 1, .hits = 1, .scans = 1};
        ObservedScript& script = scripts.emplace_back();
        script.name = fmt::format("pid_{}", pid);
        script.variants.push_back({PlanKind::unknown, 1, {{effect}}});
    }
    return scripts;
}

}

Observations import_locks(const std::string& path) {
    const CsvFile file = read_csv(path, {"locktype", "relation", "pid", "mode"});
    Observations seen;
    seen.source = "imported from pg_locks";
    Sessions sessions;
    Regclasses regclasses(file);
    for_each_row(file, [&](const Cells& cells) {
        const std::string type = locktype_of(cells);
        const Relation relation = regclasses.in(cells, "relation");
        const auto lock =
            server::lock_from(type, relation.oid, regclasses.in(cells, "classid").oid,
                              cells.oid("objid"), cells.word("mode"), cells.flag("fastpath"));
        const Oid pid = cells.oid("pid");
        sessions.all.insert(pid);
        if (const Oid leader = cells.oid("leader_pid"); leader != 0 && leader != pid)
            sessions.workers.insert(pid);
        if (is_awaited(cells, type)) {
            sessions.waiting[pid] = awaited_thing(type);
            return;
        }
        if (!lock) return;
        if (sessions.held.empty()) read_server(cells, seen);
        sessions.held[pid].insert(*lock);
        if (lock->type != LockTagType::relation) return;
        if (lock->oid == 0) throw InputError("a relation lock needs the relation's OID");
        Relation entry = entry_of(cells, relation);
        if (seen.catalog.find(entry.oid) == nullptr) seen.catalog.add(std::move(entry));
    });
    if (sessions.held.empty())
        throw InputError(
            fmt::format("{}: it shows no lock that is held; save pg_locks under load", path));
    settle_indexes(seen.catalog, file.find("part_of").has_value());
    seen.scripts = scripts_of(sessions.held, seen.catalog);
    seen.coverage.missing = gaps_of(sessions, file.find("granted").has_value());
    if (regclasses.has_made_up_oids())
        seen.coverage.missing.push_back(
            {Gap::Kind::unknown,
             "the relations' real OIDs, which decide their fast-path groups and "
             "lock partitions (export relation with no cast)"});
    return seen;
}

}
