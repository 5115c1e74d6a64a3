// Each statement runs in a subtransaction of its own, so an id tells which statement left it.
//
// - A version that the statement made has its id as xmin. The tuple counters say whether that was
//   an insert or an update.
// - A row that it only locked has its id as xmax, or a MultiXact with that id among the members.
// - A version that it deleted or replaced is invisible until the rollback, and still bears the id
//   afterwards. Other sessions may have overwritten that by then, so as little as possible
//   depends on it.
//
// SQL cannot see the bits that tell an id from a MultiXact, or that hold a lock's mode. Asking for
// FOR UPDATE under another id settles both: either the row is already so locked and stays as it
// is, or it gets a MultiXact, whose members have their modes.
#include "pgcontend/server/row_probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace pgcontend::server {
namespace {

using Action = step::Row::Action;

constexpr std::int64_t no_end = INT32_MAX;

constexpr const char* table_query = R"(
SELECT oid::regclass,
       has_table_privilege(oid, 'SELECT') AND NOT row_security_active(oid)
           AND pg_relation_size(oid) / current_setting('block_size')::int <= $2,
       has_any_column_privilege(oid, 'UPDATE')
FROM pg_class WHERE oid = $1)";

constexpr const char* unique_keys_query = R"(
SELECT indexrelid, quote_ident(attname), attnum,
       bool_or(atthasdef OR attidentity <> '') OVER (PARTITION BY indexrelid)
FROM pg_index, generate_series(0, indnkeyatts - 1) k, pg_attribute
WHERE indrelid = $1 AND indisunique AND indpred IS NULL AND indexprs IS NULL
  AND (attrelid, attnum) = (indrelid, indkey[k])
ORDER BY NOT indisprimary, indexrelid, k)";

constexpr const char* tuple_counters_query =
    "SELECT o, pg_catalog.pg_stat_get_xact_tuples_inserted(o), "
    "pg_catalog.pg_stat_get_xact_tuples_updated(o), pg_catalog.pg_stat_get_xact_tuples_deleted(o), "
    "pg_catalog.pg_stat_get_xact_blocks_fetched(o) FROM pg_catalog.unnest($1::pg_catalog.oid[]) o "
    "WHERE pg_catalog.pg_stat_get_xact_blocks_fetched(o) > 0";

constexpr const char* written_tables_query =
    "SELECT relation, pg_catalog.bool_or(mode = 'RowShareLock') FROM pg_catalog.pg_lock_status() "
    "WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' "
    "AND mode IN ('RowShareLock', 'RowExclusiveLock') GROUP BY 1 ORDER BY 1";

constexpr const char* snapshot_xmax =
    "(SELECT pg_catalog.pg_snapshot_xmax(pg_catalog.pg_current_snapshot())::text::int8)";

RowMode mode_of_member(std::string_view status) {
    if (status == "keysh") return RowMode::key_share;
    if (status == "sh") return RowMode::share;
    return status.ends_with("nokeyupd") ? RowMode::no_key_update : RowMode::update;
}

RowMode mode_of_for_clause(const sql::Command& command) {
    if (command.mentions("for key share")) return RowMode::key_share;
    if (command.mentions("for share")) return RowMode::share;
    return command.mentions("for no key update") ? RowMode::no_key_update : RowMode::update;
}

RowTouch touch_like(RowTouch touch, Action action, RowMode mode, RowKey key = {},
                    std::uint32_t order = 0) {
    touch.action = action;
    touch.mode = mode;
    touch.key = std::move(key);
    // A lock leaves no command id. Foreign keys are checked after the write; any other lock is
    // taken to come before it.
    touch.order = action == Action::lock && mode == RowMode::key_share ? UINT32_MAX : order;
    return touch;
}

// Adds as many rows as the planner expects, where no unique key picks one. If only equalities pick
// them, runs with the same values take the same rows, so those values can stand for a key.
void add_group(std::vector<RowTouch>& touches, RowTouch touch, const PlannedRows& rows, Oid leaf) {
    RowKey values{std::int64_t{leaf}};
    for (const auto& [column, value] : rows.equalities)
        values.push_back(key_part(value));
    touch.by_second_key = !rows.has_other_conditions;
    const auto count =
        static_cast<std::int64_t>(std::clamp<double>(rows.estimate, 1, RowRun::max_rows));
    for (std::int64_t row = 0; row < count; ++row) {
        touches.push_back(touch);
        if (rows.has_other_conditions) continue;
        touches.back().key = values;
        touches.back().key.emplace_back(row);
    }
}

}

// Runs queries of our own, and undoes their settings and locks. False if the server refused one.
template <class Look>
bool RowProbe::aside(Look look) {
    sandbox_.savepoint();
    bool has_worked = true;
    try {
        sandbox_.read_catalogs();
        sandbox_.connection().run("SET LOCAL max_parallel_workers_per_gather = 0");
        look();
    } catch (const ServerError&) {
        has_worked = false;
    }
    sandbox_.roll_back();
    sandbox_.release();
    return has_worked;
}

const RowProbe::Table& RowProbe::table(Oid oid) {
    const auto [entry, is_new] = tables_.try_emplace(oid);
    Table& table = entry->second;
    if (!is_new) return table;
    aside([&] {
        Connection& connection = sandbox_.connection();
        const Rows facts =
            connection.ask(table_query, {std::to_string(oid), std::to_string(max_pages)});
        if (facts.size() == 0) return;
        table.name = facts.text(0, 0);
        table.can_scan = facts.flag(0, 1);
        table.can_lock = facts.flag(0, 2);

        const Rows columns = connection.ask(unique_keys_query, {std::to_string(oid)});
        Oid given_index = 0;
        for (int row = 0; row < columns.size(); ++row) {
            const Column column{columns.text(row, 1), columns.number(row, 2)};
            if (given_index == 0 && !columns.flag(row, 3)) given_index = columns.oid(row, 0);
            if (columns.oid(row, 0) == columns.oid(0, 0))
                table.key.push_back(column);
            else if (columns.oid(row, 0) == given_index)
                table.given_key.push_back(column);
            table.all_uniques.push_back(column);
        }
    });
    return table;
}

// They run on across rollbacks, so only differences mean anything.
std::map<Oid, RowProbe::Counts> RowProbe::counters() {
    std::vector<Oid> oids;
    for (const Relation& relation : catalog_)
        if (relation.kind == RelationKind::table && relation.oid >= first_user_oid)
            oids.push_back(relation.oid);
    const Rows rows = sandbox_.connection().ask(tuple_counters_query,
                                                {fmt::format("{{{}}}", fmt::join(oids, ","))});
    std::map<Oid, Counts> counts;
    for (int row = 0; row < rows.size(); ++row)
        counts[rows.oid(row, 0)] = {rows.number(row, 1), rows.number(row, 2), rows.number(row, 3),
                                    rows.number(row, 4)};
    return counts;
}

// That of the innermost open subtransaction that has one.
RowProbe::Id RowProbe::newest_id() {
    return static_cast<Id>(sandbox_.connection()
                               .ask("SELECT pg_catalog.max(-pg_catalog.age(transactionid)) FROM "
                                    "pg_catalog.pg_lock_status() WHERE pid = "
                                    "pg_catalog.pg_backend_pid() AND locktype = 'transactionid'")
                               .number(0, 0));
}

RowProbe::Id RowProbe::first_unfinished_id() {
    return static_cast<Id>(
        sandbox_.connection().ask(fmt::format("SELECT {}", snapshot_xmax)).number(0, 0) -
        own_id_.value_or(0));
}

std::uint32_t RowProbe::next_multixact() {
    return static_cast<std::uint32_t>(
        sandbox_.connection().ask("SELECT pg_catalog.mxid_age('1')").number(0, 0) + 1);
}

// A condition in SQL. The ids of a function's exception blocks are listed nowhere, so any id in the
// note's range counts that has the status and is not known to be another session's.
// pg_xact_status() refuses an id that is yet to be assigned, and none from the snapshot's xmax on
// has finished.
std::string RowProbe::is_sought(std::string_view id, const Note& note, Status status) const {
    constexpr int most_unfinished = 10'000;
    const std::string full = fmt::format("({}::int8 - age({}))", own_id_.value_or(0), id);
    const std::string range =
        fmt::format("-age({}) BETWEEN {} AND {}", id, note.first, note.end - 1);
    if (status == Status::aborted)
        return fmt::format("CASE WHEN {0} AND {1} < {2} THEN pg_xact_status({1}::text::xid8) = "
                           "'aborted' ELSE false END",
                           range, full, snapshot_xmax);
    return fmt::format(
        "CASE WHEN NOT {0} THEN false WHEN {3}::text IN (SELECT transactionid::text FROM "
        "pg_lock_status() WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock' AND pid IS "
        "DISTINCT FROM pg_backend_pid()) THEN false WHEN {1} < {2} THEN "
        "pg_xact_status({1}::text::xid8) = 'in progress' ELSE {1} < {2} + {4} END",
        range, full, snapshot_xmax, id, note.first + most_unfinished);
}

RowProbe::MultiXacts RowProbe::multixacts(const Note& note, Status status) {
    constexpr std::uint64_t most = 100'000;
    const std::uint64_t end =
        std::min<std::uint64_t>(next_multixact(), note.first_multixact + most);
    MultiXacts found;
    if (end <= note.first_multixact) return found;
    const Rows members =
        sandbox_.connection().ask("SELECT m, mode FROM generate_series($1::int8, $2::int8 - 1) m, "
                                  "pg_get_multixact_members(m::text::xid) member WHERE " +
                                      is_sought("member.xid", note, status),
                                  {std::to_string(note.first_multixact), std::to_string(end)});
    for (int row = 0; row < members.size(); ++row) {
        RowMode& mode = found[members.oid(row, 0)];
        mode = std::max(mode, mode_of_member(members.text(row, 1)));
    }
    return found;
}

// The visible versions that seem to bear one of the note's ids, those with a plain id first.
std::vector<RowProbe::Version> RowProbe::scan(const Note& note, Status status) {
    const Table& facts = tables_.at(note.leaf);
    const auto& key = note.common.by_second_key ? facts.given_key : facts.key;
    std::string uniques = "0", key_columns;
    for (const Column& column : facts.all_uniques)
        uniques += ", t." + column.name;
    for (const Column& column : key)
        key_columns += ", t." + column.name;
    std::vector<std::uint32_t> shared;
    for (const auto& [multixact, mode] : multixacts(note, status))
        shared.push_back(multixact);

    const Rows rows = sandbox_.connection().ask(
        fmt::format("SELECT ctid, xmax, cmin, {0}, {1}, ROW({2}){3} FROM ONLY {4} t "
                    "WHERE {0} OR {1} OR xmax = ANY ($1::xid[]) LIMIT {5}",
                    status == Status::running ? is_sought("t.xmin", note, status) : "false",
                    is_sought("t.xmax", note, status), uniques,
                    key.empty() ? ", tableoid, ctid" : key_columns, facts.name, RowRun::max_rows),
        {fmt::format("{{{}}}", fmt::join(shared, ","))});
    constexpr int first_key_column = 6;
    std::vector<Version> versions;
    for (int row = 0; row < rows.size(); ++row) {
        Version version{rows.text(row, 0), {},
                        rows.text(row, 5), rows.oid(row, 1),
                        rows.oid(row, 2),  rows.flag(row, 3),
                        rows.flag(row, 4)};
        for (int column = first_key_column; column < rows.columns(); ++column)
            version.key.push_back(key_part(rows.text(row, column)));
        versions.push_back(std::move(version));
    }
    std::ranges::stable_partition(versions, &Version::bears_plain_id);
    return versions;
}

// Inserts meet on the key that the client gives, and never on one from a sequence.
RowProbe::Note RowProbe::new_note(std::size_t index, const sql::Command& command, Oid leaf,
                                  bool inserts) {
    return {.common = {.command = index,
                       .table = catalog_.root_of(catalog_.relation(leaf)).oid,
                       .by_second_key = !table(leaf).given_key.empty() && inserts &&
                                        !command.mentions("do nothing")},
            .leaf = leaf};
}

Rows RowProbe::watch(std::size_t index, const sql::Command& command, const sql::Query& query) {
    // age() counts from the id that the transaction has when it is first called.
    Connection& connection = sandbox_.connection();
    if (!own_id_) own_id_ = connection.ask("SELECT pg_catalog.pg_current_xact_id()").number(0, 0);
    std::map<Oid, Counts> before = counters();
    const std::uint32_t first_multixact = next_multixact();

    sandbox_.savepoint();
    Rows rows = sandbox_.run(query.text, query.parameters).rows;
    const Id first = newest_id();
    sandbox_.release();
    if (first <= last_id_) return rows;
    last_id_ = first;
    for (Note& earlier : notes_)
        earlier.end = std::min(earlier.end, first);

    const std::map<Oid, Counts> after = counters();
    const Rows tables = connection.ask(written_tables_query);
    std::optional<Plan> plan;
    for (int row = 0; row < tables.size(); ++row) {
        const auto now = after.find(tables.oid(row, 0));
        if (now == after.end()) continue;
        const Counts& old = before[now->first];
        const Counts counts{now->second.inserted - old.inserted, now->second.updated - old.updated,
                            now->second.deleted - old.deleted, now->second.fetched - old.fetched};
        if (counts.fetched == 0) continue;

        Note note = new_note(index, command, now->first,
                             counts.inserted > 0 || command.mentions("on conflict"));
        note.common.has_for_clause = tables.flag(row, 1);
        note.counts = counts;
        note.first = first;
        note.end = no_end;
        note.first_multixact = first_multixact;
        note.was_scanned = table(note.leaf).can_scan && aside([&] { find_rows(note); });
        if (!note.was_scanned) {
            if (!plan && command.can_be_planned())
                plan = parse_plan(
                    sandbox_
                        .run("EXPLAIN (VERBOSE, FORMAT JSON) " + query.text + own_query_mark,
                             query.parameters)
                        .rows.text(0, 0));
            take_from_plan(note, command, plan.value_or(Plan{}));
        }
        notes_.push_back(std::move(note));
    }
    return rows;
}

void RowProbe::find_rows(Note& note) {
    std::vector<Version> locked;
    for (Version& version : scan(note, Status::running))
        (version.is_new ? note.made : locked).push_back(std::move(version));
    if (!locked.empty()) find_modes(note, locked);
}

void RowProbe::find_modes(Note& note, const std::vector<Version>& locked) {
    const Table& facts = tables_.at(note.leaf);
    std::vector<std::string> ctids;
    for (const Version& version : locked)
        ctids.push_back('"' + version.ctid + '"');
    const std::vector parameters{fmt::format("{{{}}}", fmt::join(ctids, ","))};
    const std::string select =
        fmt::format("SELECT ctid, xmax FROM ONLY {} WHERE ctid = ANY ($1::tid[])", facts.name);

    Connection& connection = sandbox_.connection();
    if (facts.can_lock) connection.ask(select + " FOR UPDATE SKIP LOCKED", parameters);
    Note statement_alone = {
        .common = {}, .first = note.first, .end = no_end, .first_multixact = note.first_multixact};
    if (const Id ours = newest_id(); ours > note.first) statement_alone.end = ours;
    const MultiXacts modes = multixacts(statement_alone, Status::running);
    const Rows rows = connection.ask(select, parameters);
    std::map<std::string, std::uint32_t> stamps;
    for (int row = 0; row < rows.size(); ++row)
        stamps[rows.text(row, 0)] = rows.oid(row, 1);

    // SELECT FOR needs the right to update, so without it the lock is taken for a foreign key's.
    const RowMode plain = facts.can_lock ? RowMode::update : RowMode::key_share;
    for (const Version& version : locked) {
        const std::uint32_t xmax = stamps[version.ctid];
        if (xmax == version.xmax && version.bears_plain_id)
            note.touches.push_back(touch_like(note.common, Action::lock, plain, version.key));
        else if (const auto shared = modes.find(xmax); shared != modes.end())
            note.touches.push_back(
                touch_like(note.common, Action::lock, shared->second, version.key));
    }
}

void RowProbe::infer(std::size_t index, const sql::Command& command, const Plan& plan) {
    std::set<Oid> unknown; // Tables for whose rows one partition's already stand.
    for (const Relation& relation : catalog_) {
        const auto found = std::ranges::find_if(plan.rows, [&](const PlannedRows& rows) {
            return rows.schema == relation.nspname && rows.table == relation.relname;
        });
        if (found == plan.rows.end() || !relation.is_table()) continue;
        Note note = new_note(index, command, relation.oid, found->action == Action::upsert);
        take_from_plan(note, command, plan);
        // A plan without values has every partition, though a run may touch only one.
        if (!note.touches.empty() && note.touches[0].key.empty() &&
            !unknown.insert(note.common.table).second)
            continue;
        notes_.push_back(std::move(note));
    }
}

// Empty unless the plan has a constant for each column.
RowKey RowProbe::planned_key(const PlannedRows& rows, const std::vector<Column>& columns) {
    RowKey key;
    for (const Column& column : columns) {
        const auto value = rows.value_of(column.name, column.number);
        if (!value) return {};
        key.push_back(key_part(*value));
    }
    return key;
}

void RowProbe::take_from_plan(Note& note, const sql::Command& command, const Plan& plan) {
    const Relation& leaf = catalog_.relation(note.leaf);
    const Relation& root = catalog_.root_of(leaf);
    const Table& facts = table(note.leaf);
    note.made.clear();
    note.touches.clear();
    for (const PlannedRows& rows : plan.rows) {
        // The plan of an insert names the root, whichever partition gets the row.
        const Relation& named = rows.table == leaf.relname ? leaf : root;
        if (rows.schema != named.nspname || rows.table != named.relname) continue;
        note.common.has_for_clause |= rows.action == Action::lock;
        const bool keeps_key = rows.action == Action::update || rows.action == Action::upsert;
        RowTouch touch = touch_like(note.common, rows.action,
                                    rows.action == Action::lock ? mode_of_for_clause(command)
                                    : keeps_key                 ? RowMode::no_key_update
                                                                : RowMode::update,
                                    {}, rows.action == Action::lock ? 0 : 1);
        if (!touch.by_second_key) touch.key = planned_key(rows, facts.key);
        if (touch.key.empty()) {
            touch.key = planned_key(rows, facts.given_key);
            touch.by_second_key |= !touch.key.empty();
        }
        if (!touch.key.empty() || rows.action == Action::insert || rows.action == Action::upsert)
            note.touches.push_back(std::move(touch));
        else
            add_group(note.touches, std::move(touch), rows, leaf.oid);
    }
    // A table that the plan does not show, and that was not written, is a foreign key's.
    const Counts& counts = note.counts;
    if (note.touches.empty() && note.common.has_for_clause &&
        counts.inserted + counts.updated + counts.deleted == 0)
        note.touches.push_back(touch_like(note.common, Action::lock, RowMode::key_share));
}

void RowProbe::add_writes(Note& note) {
    const Counts& counts = note.counts;
    std::vector<Version> gone;
    if (counts.updated + counts.deleted > 0) aside([&] { gone = scan(note, Status::aborted); });
    std::erase_if(gone, [&](const Version& version) {
        return std::ranges::count(note.touches, version.key, &RowTouch::key) > 0;
    });
    const auto add = [&](Action action, RowMode mode, const Version& version) {
        note.touches.push_back(
            touch_like(note.common, action, mode, version.key, version.command_id));
    };

    // Only an old version's place can name a row of a table that has no key.
    const bool has_key = !tables_.at(note.leaf).key.empty();
    std::uint64_t moved = 0; // Updates whose old version is under another key, or not in sight.
    for (const Version& version : note.made) {
        const auto old = std::ranges::find(gone, version.key, &Version::key);
        if (old != gone.end()) {
            add(Action::update,
                old->uniques == version.uniques ? RowMode::no_key_update : RowMode::update,
                version);
            gone.erase(old);
        } else if (counts.inserted > 0 && (has_key || counts.updated == 0)) {
            add(Action::insert, RowMode::update, has_key ? version : Version{});
        } else if (has_key && (gone.empty() || counts.deleted > 0)) {
            add(Action::update, RowMode::no_key_update, version);
        } else {
            ++moved;
        }
    }
    moved = std::min(moved, counts.updated);
    gone.resize(std::min<std::size_t>(gone.size(), moved + counts.deleted));
    for (std::size_t at = 0; at < gone.size(); ++at)
        add(at < moved ? Action::update : Action::remove,
            at < moved && !has_key ? RowMode::no_key_update : RowMode::update, gone[at]);
}

std::vector<RowTouch> RowProbe::finish() {
    std::vector<RowTouch> touches;
    std::set<Oid> written;
    for (Note& note : std::exchange(notes_, {})) {
        if (note.was_scanned) add_writes(note);
        // What the counters show and no row does. A row that the run had already written leaves no
        // version to find, but then it is locked already.
        const auto add_unseen = [&](std::uint64_t count, Action action, RowMode mode) {
            const bool is_seen = std::ranges::any_of(note.touches, [&](const RowTouch& touch) {
                return touch.action == action || touch.action == Action::upsert;
            });
            if (count > 0 && !is_seen && !(note.was_scanned && written.contains(note.leaf)))
                note.touches.push_back(touch_like(note.common, action, mode));
        };
        add_unseen(note.counts.inserted, Action::insert, RowMode::update);
        if (note.counts.inserted > 0) written.insert(note.leaf);
        add_unseen(note.counts.updated, Action::update, RowMode::no_key_update);
        add_unseen(note.counts.deleted, Action::remove, RowMode::update);
        if (note.counts.updated > 0) written.insert(note.leaf);
        std::ranges::move(note.touches, std::back_inserter(touches));
    }
    std::ranges::stable_sort(touches, {}, [](const RowTouch& touch) {
        return std::tuple(touch.command, touch.order, touch.action != Action::lock);
    });
    return touches;
}

std::map<Oid, std::size_t> RowProbe::cut_short(const sql::Query& query, Duration time) {
    std::map<Oid, Counts> before = counters();
    Note note{.common = {},
              .first = std::max(first_unfinished_id(), last_id_ + 1),
              .end = no_end,
              .first_multixact = next_multixact()};
    sandbox_.savepoint();
    try {
        sandbox_.connection().run(
            fmt::format("SET LOCAL statement_timeout = {}",
                        std::chrono::ceil<std::chrono::milliseconds>(time).count()));
        sandbox_.run(query.text, query.parameters);
    } catch (const ServerError&) {
        // The timeout, as intended.
    }
    sandbox_.roll_back();
    sandbox_.release();

    std::map<Oid, std::size_t> reached;
    for (const auto& [oid, after] : counters()) {
        if (after.fetched == before[oid].fetched) continue;
        note.leaf = oid;
        std::size_t rows =
            after.updated - before[oid].updated + after.deleted - before[oid].deleted;
        if (table(oid).can_scan)
            aside([&] { rows = std::max(rows, scan(note, Status::aborted).size()); });
        reached[catalog_.root_of(catalog_.relation(oid)).oid] +=
            rows + after.inserted - before[oid].inserted;
    }
    return reached;
}

}
