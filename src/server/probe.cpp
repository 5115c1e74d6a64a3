// Nothing may be committed, so each of a script's transactions is a savepoint. One that wrote is
// released, for the later ones to see; any other is rolled back, which frees its locks as a commit
// would.
#include "pgcontend/server/probe.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/server/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace pgcontend::server {
namespace {

constexpr std::string_view read_only_violation = "25006";

// These call functions and name no view, so they take no lock of their own.
constexpr const char* locks_query =
    "SELECT locktype, relation, classid, objid, mode, fastpath FROM pg_catalog.pg_lock_status() "
    "WHERE pid = pg_catalog.pg_backend_pid()";
constexpr const char* counters_query =
    "SELECT o, pg_catalog.pg_stat_get_xact_blocks_fetched(o), "
    "pg_catalog.pg_stat_get_xact_blocks_hit(o), pg_catalog.pg_stat_get_xact_numscans(o) "
    "FROM pg_catalog.unnest($1::pg_catalog.oid[]) o "
    "WHERE pg_catalog.pg_stat_get_xact_blocks_fetched(o) + "
    "pg_catalog.pg_stat_get_xact_numscans(o) > 0";

struct CutShort : std::exception {};

bool is_advisory(const HeldLock& lock) {
    return lock.type == LockTagType::advisory;
}

void store_row(sql::Client& client, const sql::Command::Store& store, const Rows& rows) {
    if (store.needs_one_row && rows.size() != 1)
        throw InputError(fmt::format("\\gset needs one row, and got {}", rows.size()));
    for (int column = 0; rows.size() > 0 && column < rows.columns(); ++column)
        client.store(store.prefix + rows.name(column), rows.text(rows.size() - 1, column));
}

}

Probe::Probe(Sandbox& sandbox, const std::vector<sql::Command>& commands, Catalog& catalog,
             Options options)
    : sandbox_(sandbox), commands_(commands), catalog_(catalog), options_(options),
      statements_(commands.size()) {
    for (std::size_t index = 0; index < commands.size(); ++index)
        statements_[index].writes = commands[index].is_plainly_a_write();
}

Execution Probe::run(sql::Client& client, Pass pass, Planning planning) {
    for (const sql::Client before = client;; client = before) {
        try {
            if (!std::exchange(is_checked_, true))
                for (current_ = 0; current_ < commands_.size(); ++current_)
                    if (command().kind == sql::Command::Kind::sql)
                        sandbox_.check_keeps_read_only(client.substituted(command()));
            start(pass, planning);
            go_through(client);
            finish();
            return std::move(run_.execution);
        } catch (const ServerError& error) {
            // Only the server can tell that a function, a WITH or a FOR UPDATE writes.
            if (error.sqlstate != read_only_violation || statements_[current_].writes ||
                !command().can_be_planned())
                throw ServerError(fmt::format("{}: {}", command().place, error.what()),
                                  error.sqlstate);
            statements_[current_].writes = true;
            abandon();
        }
    }
}

void Probe::go_through(sql::Client& client, RowRun* found) {
    client.run([&](const sql::Action& action) {
        if (found != nullptr) found->variables[action.index] = client.variables();
        const std::optional<Rows> rows = perform(action);
        if (rows && command().store) store_row(client, *command().store, *rows);
    });
}

void Probe::abandon() {
    sandbox_.rewind();
    sandbox_.release_advisory_locks();
    rows_.forget();
}

RowRun Probe::find_rows(sql::Client& client, bool as_second) {
    const Planning planning = options_.is_blind ? Planning::generic : Planning::unprepared;
    RowRun found;
    try {
        if (as_second) {
            // It is watched too, so that its ids are not taken for the second run's.
            start(Pass::rows, planning);
            run_.is_followed = true;
            go_through(client);
            rows_.forget();
        }
        start(Pass::rows, planning);
        go_through(client, &found);
    } catch (const std::runtime_error&) {
        abandon();
        throw;
    }
    finish();
    found.touches = rows_.finish();
    return found;
}

std::map<Oid, std::size_t> Probe::rows_reached(sql::Client client, std::size_t index,
                                               Duration time) {
    start(Pass::rows, Planning::unprepared);
    run_.cut = {index, time};
    try {
        go_through(client);
    } catch (const CutShort&) {
        // The rest of the script has nothing to add.
    } catch (const std::runtime_error&) {
        abandon();
        throw;
    }
    abandon();
    return std::move(run_.reached);
}

bool Probe::reaches(std::size_t index, const char* pattern) {
    Statement& statement = statements_[index];
    const auto [known, is_new] = statement.reaches.try_emplace(pattern);
    if (is_new) known->second = sandbox_.reaches(commands_[index].text, pattern, statement.writes);
    return known->second;
}

void Probe::forget_plans() {
    sandbox_.deallocate_all();
    for (Statement& statement : statements_)
        statement.prepared_name.clear();
    twin_.reset();
}

void Probe::start(Pass pass, Planning planning) {
    run_ = {.pass = pass, .planning = planning, .execution = Execution(commands_.size())};
}

std::optional<Rows> Probe::perform(const sql::Action& action) {
    current_ = action.index;
    run_.actions.push_back(action);
    effect().round_trip = action.round_trip;
    effect().sleep = action.sleep;
    effect().savepoints = action.savepoints;

    const bool is_statement = command().kind == sql::Command::Kind::sql;
    if ((is_statement || action.savepoints.opens) && !run_.in_transaction) begin();
    for (std::size_t count = 0; count < action.savepoints.rolled_back; ++count) {
        sandbox_.roll_back();
        sandbox_.release();
    }
    if (action.savepoints.rolled_back > 0 && run_.pass == Pass::locks) run_.held = held_locks();
    for (std::size_t count = 0; count < action.savepoints.released; ++count)
        sandbox_.release();
    if (action.savepoints.opens) sandbox_.savepoint();

    std::optional<Rows> rows = is_statement ? run_sql(action.query) : std::nullopt;
    if (is_statement && sets_for_session()) run_.settings.push_back(action.query);
    if (action.ends_transaction && run_.in_transaction)
        end(command().kind != sql::Command::Kind::rollback);
    return rows;
}

void Probe::begin() {
    run_.in_transaction = true;
    run_.held_at_begin = run_.held;
    sandbox_.savepoint();
    Connection& connection = sandbox_.connection();
    if (run_.planning == Planning::custom)
        connection.run("SET LOCAL plan_cache_mode = force_custom_plan");
    if (run_.planning == Planning::generic)
        connection.run("SET LOCAL plan_cache_mode = force_generic_plan");
    // Or the nulls that stand for its parameters would prune every partition.
    if (options_.is_blind && !command().placeholders.empty())
        connection.run("SET LOCAL enable_partition_pruning = off");
    for (const sql::Query& setting : run_.settings)
        sandbox_.run(setting.text, setting.parameters);
}

bool Probe::sets_for_session() const {
    if (command().word == "set")
        return !sql::is_among(command().second_word, {"local", "constraints"});
    return command().word == "reset" ||
           (command().mentions("set_config") && command().mentions("false") &&
            !statements_[current_].takes_locks && !run_.execution[current_].only_planned);
}

void Probe::end(bool commits) {
    run_.in_transaction = false;
    effect().commits = true;
    const bool may_have_written = commits && sandbox_.is_writable() && !options_.is_blind;
    if (may_have_written) {
        // A commit would run the deferred triggers, and take their locks.
        const sql::Query query{"SET CONSTRAINTS ALL IMMEDIATE"};
        observe(query);
        // Less the cost of the same with nothing left to fire.
        if (run_.pass == Pass::clock) effect().times.other -= sandbox_.run(query.text).time;
    }

    const auto later = std::span(commands_).subspan(current_ + 1);
    if (may_have_written && options_.keeps_writes &&
        (run_.is_followed ||
         std::ranges::count(later, sql::Command::Kind::sql, &sql::Command::kind) > 0) &&
        held_locks().contains({LockTagType::transaction, 0, 0, LockMode::exclusive})) {
        sandbox_.release_as_if_committed();
        run_.first_kept = run_.first_kept.value_or(current_);
    } else {
        const Duration time = sandbox_.roll_back();
        // Less the cost of a rollback that has nothing to release.
        if (run_.pass == Pass::clock) effect().times.other += time - sandbox_.roll_back();
        sandbox_.release();
    }
    if (run_.pass != Pass::locks) return;
    const bool any_left = run_.first_kept || std::ranges::any_of(run_.held, is_advisory);
    run_.held = any_left ? held_locks() : std::set<HeldLock>{};
}

void Probe::finish() {
    sandbox_.rewind();
    if (std::ranges::any_of(run_.held, is_advisory)) run_.session_locks.merge(held_locks());
    sandbox_.release_advisory_locks();
    if (run_.pass != Pass::locks) return;

    note_relations();
    if (run_.first_kept) uncover_locks();
    for (current_ = 0; current_ < commands_.size(); ++current_)
        for (HeldLock& lock : effect().taken) {
            if (!is_advisory(lock)) continue;
            if (run_.session_locks.contains(lock)) lock.scope = LockScope::session;
            // pg_locks does not say whether a lock would have been waited for, but names do.
            effect().tries_advisory_locks = reaches(current_, "pg_try_advisory_");
        }
}

std::optional<Rows> Probe::run_sql(const sql::Query& given) {
    const Statement& statement = statements_[current_];
    effect().sent = true;
    effect().writes = statement.writes;
    effect().planned = command().can_be_planned();
    effect().only_planned = options_.is_blind || (statement.writes && !sandbox_.is_writable());
    const sql::Query query = as_planned(given);

    if (effect().only_planned) {
        if (command().store && (command().store->needs_one_row || command().mentions("returning") ||
                                !command().is_plainly_a_write()))
            throw InputError("\\gset or \\aset needs the result of a write; give --allow-writes");
        explain_only(query);
        return std::nullopt;
    }
    // A write whose row is needed must not run twice.
    if (run_.pass != Pass::explain || !effect().planned || (command().store && statement.writes))
        return observe(query);
    effect().times = explain("ANALYZE, TIMING OFF, COSTS OFF", query).times;
    if (!command().store) return std::nullopt;
    return sandbox_.run(query.text, query.parameters).rows;
}

// A statement is prepared when it first runs, since it may need what the script has made by then.
sql::Query Probe::as_planned(const sql::Query& query) {
    // Without parameters, a prepared statement never gets a custom plan.
    if (!command().can_be_planned() || run_.planning == Planning::unprepared ||
        (run_.planning == Planning::custom && query.parameters.empty()))
        return query;

    std::string& name = statements_[current_].prepared_name;
    if (name.empty()) name = sandbox_.prepare(query.text);
    if (query.parameters.empty()) return {"EXECUTE " + name};
    std::vector<std::string> values;
    for (const std::string& parameter : query.parameters)
        values.push_back(options_.is_blind ? "NULL" : sandbox_.connection().literal(parameter));
    return {fmt::format("EXECUTE {}({})", name, fmt::join(values, ","))};
}

// Runs `query`, and adds what it did to the current effect.
Rows Probe::observe(const sql::Query& query) {
    if (run_.cut && run_.cut->first == current_) {
        run_.reached = rows_.cut_short(query, run_.cut->second);
        throw CutShort{};
    }
    if (run_.pass == Pass::rows && sandbox_.is_writable())
        return rows_.watch(current_, command(), query);
    auto before = run_.pass == Pass::locks ? access_counters() : std::map<Oid, Access>{};
    Sandbox::Outcome outcome = sandbox_.run(query.text, query.parameters);
    effect().times.other += outcome.time;
    if (run_.pass == Pass::locks) {
        note_locks();
        for (const auto& [oid, after] : access_counters()) {
            const Access& old = before[oid];
            if (after.fetched == old.fetched && after.scans == old.scans) continue;
            Access& access = effect().accesses[oid];
            access.fetched += after.fetched - old.fetched;
            access.hits += after.hits - old.hits;
            access.scans += after.scans - old.scans;
        }
    }
    return std::move(outcome.rows);
}

Plan Probe::explain(std::string_view options, const sql::Query& query) {
    const auto text =
        fmt::format("EXPLAIN ({}, FORMAT JSON) {}{}", options, query.text, own_query_mark);
    Plan plan = parse_plan(sandbox_.run(text, query.parameters).rows.text(0, 0));
    doubts_.parallel |= plan.parallel;
    return plan;
}

void Probe::explain_only(const sql::Query& query) {
    const Plan plan = explain("VERBOSE, SUMMARY", query);
    effect().writes = statements_[current_].writes |= plan.writes;
    effect().times.planning = plan.times.planning;
    doubts_.unrun_writes = !options_.is_blind;
    if (run_.pass == Pass::rows) rows_.infer(current_, command(), plan);
    if (run_.pass != Pass::locks) return;
    note_locks();
    for (const Relation& relation : catalog_)
        if (relation.has_file() && plan.scanned.contains({relation.nspname, relation.relname}))
            effect().accesses[relation.oid] = {.fetched = 1, .hits = 1, .scans = 1};
    doubts_.upper_bound = options_.is_blind && could_lock_less(plan);
}

// Values prune only through a condition on the partition key. A reused plan spares only the indexes
// that it does not scan, and a write opens those again.
bool Probe::could_lock_less(const Plan& plan) {
    return std::ranges::any_of(effect().taken, [&](const HeldLock& lock) {
        const Relation* const relation = catalog_.find(lock.oid);
        if (lock.type != LockTagType::relation || relation == nullptr) return false;
        if (relation->is_index())
            return !options_.is_always_planned && lock.mode != LockMode::row_exclusive &&
                   !effect().accesses.contains(lock.oid);
        const Relation* const parent = catalog_.find(relation->parent);
        return !command().placeholders.empty() && parent != nullptr &&
               plan.could_prune(parent->partition_key);
    });
}

bool Probe::has_used_generic_plan() {
    const Rows rows = sandbox_.connection().ask(
        "SELECT name FROM pg_catalog.pg_prepared_statement() WHERE generic_plans > 0");
    for (int row = 0; row < rows.size(); ++row)
        for (Statement& statement : statements_)
            if (statement.prepared_name == rows.text(row, 0)) statement.generic = true;
    return std::ranges::any_of(statements_, [](const Statement& statement) {
        return statement.generic && statement.takes_locks;
    });
}

std::set<HeldLock> Probe::held_locks() {
    const Rows rows = sandbox_.connection().ask(locks_query);
    std::set<HeldLock> locks;
    int transaction_ids = 0;
    for (int row = 0; row < rows.size(); ++row)
        if (const auto lock = lock_from(rows.text(row, 0), rows.oid(row, 1), rows.oid(row, 2),
                                        rows.oid(row, 3), rows.text(row, 4), rows.flag(row, 5)))
            // The sandbox's transaction and its first savepoint keep their ids from earlier writes,
            // so only a third id shows that the script's transaction wrote.
            if (lock->type != LockTagType::transaction || ++transaction_ids == 3)
                locks.insert(*lock);
    return locks;
}

void Probe::note_locks() {
    std::set<HeldLock> now = held_locks();
    std::vector<HeldLock>&taken = effect().taken, &released = effect().released;
    std::ranges::set_difference(now, run_.held, std::back_inserter(taken), std::less{});
    std::ranges::set_difference(run_.held, now, std::back_inserter(released), std::less{});
    std::ranges::sort(taken, std::less{});
    for (const HeldLock& lock : released)
        if (run_.held_at_begin.contains(lock)) run_.session_locks.insert(lock);
    if (!taken.empty()) statements_[current_].takes_locks = true;
    run_.held = std::move(now);
}

void Probe::note_relations() {
    extend_catalog(sandbox_, catalog_, run_.execution);
    for (const Effect& each : run_.execution)
        for (const HeldLock& lock : each.taken)
            doubts_.makes_relations |=
                lock.type == LockTagType::relation && catalog_.relation(lock.oid).relname.empty();
}

// The counters run on across rollbacks, so only differences mean anything. Those of the catalogs
// would count this query's own work.
std::map<Oid, Access> Probe::access_counters() {
    std::vector<Oid> oids;
    for (const Relation& relation : catalog_)
        if (relation.has_file() && relation.oid >= first_user_oid) oids.push_back(relation.oid);
    const Rows rows =
        sandbox_.connection().ask(counters_query, {fmt::format("{{{}}}", fmt::join(oids, ","))});
    std::map<Oid, Access> counters;
    for (int row = 0; row < rows.size(); ++row)
        counters[rows.oid(row, 0)] = {rows.number(row, 1), rows.number(row, 2),
                                      rows.number(row, 3)};
    return counters;
}

}
