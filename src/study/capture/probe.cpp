#include "probe.hpp"

#include "../sql_text.hpp"
#include "expression.hpp"
#include "lexer.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/server/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace pgcontend::capture {
namespace {

using Kind = Command::Kind;
using Clock = std::chrono::steady_clock;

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

bool is_advisory(const HeldLock& lock) {
    return lock.type == LockTagType::advisory;
}

}

Probe::Probe(Connection& connection, const Request& request, const Script& script, Catalog& catalog)
    : connection_(connection), request_(request), script_(script), catalog_(catalog),
      sandbox_(connection, request.allow_writes), blind_(script.imported && script.samples.empty()),
      statements_(script.commands.size()), variables_(request.variables) {
    variables_.insert({{"scale", "1"}, {"client_id", "0"}, {"random_seed", "1"}});
    for (std::size_t index = 0; index < statements_.size(); ++index)
        statements_[index].writes = script.commands[index].is_plainly_a_write();
    if (blind_)
        for (const Placeholder& placeholder : script.commands[0].placeholders)
            variables_[placeholder.name];
}

Execution Probe::run(Pass pass, Planning planning) {
    for (;;) {
        try {
            Execution execution = run_once(pass, planning);
            if (pass == Pass::locks) {
                note_relations(execution);
                note_tried_locks(execution);
            }
            return execution;
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", script_.commands[current_].place, error.what()));
        } catch (const ServerError& error) {
            // Only the server can tell that a function, a WITH or a FOR UPDATE writes.
            const Command& command = script_.commands[current_];
            if (error.sqlstate != read_only_violation || statements_[current_].writes ||
                !command.can_be_planned())
                throw ServerError(fmt::format("{}: {}", command.place, error.what()),
                                  error.sqlstate);
            statements_[current_].writes = true;
            sandbox_.rewind();
            sandbox_.release_advisory_locks();
        }
    }
}

Execution Probe::run_once(Pass pass, Planning planning) {
    if (!std::exchange(is_checked_, true))
        for (current_ = 0; current_ < statements_.size(); ++current_)
            if (script_.commands[current_].kind == Kind::sql)
                sandbox_.check_keeps_read_only(substituted(script_.commands[current_]).text);
    if (pass == Pass::prepare) sandbox_.deallocate_all();
    if (!script_.samples.empty())
        variables_ = script_.samples[next_sample_++ % script_.samples.size()];
    held_.clear();

    Execution execution(script_.commands.size());
    Effect* last_statement = nullptr; // Of the open transaction.
    bool in_block = false;
    for (std::size_t index = 0; index < execution.size(); ++index) {
        current_ = index;
        const Kind kind = script_.commands[index].kind;
        if (kind == Kind::sql && last_statement == nullptr) begin(planning);
        run_command(index, pass, planning, execution[index]);

        if (kind == Kind::begin || kind == Kind::end) in_block = kind == Kind::begin;
        if (kind == Kind::sql || last_statement != nullptr) last_statement = &execution[index];
        if (last_statement != nullptr && (!in_block || index + 1 == execution.size())) {
            if (!is_among(script_.commands[index].word, {"rollback", "abort"}) || kind != Kind::end)
                fire_deferred_triggers(pass, *last_statement);
            commit(pass, execution, *last_statement);
            last_statement = nullptr;
        }
    }

    // A lone statement's session locks are released by some other statement.
    if (script_.imported) std::ranges::copy(held_, std::back_inserter(execution.back().released));
    sandbox_.release_advisory_locks();
    return execution;
}

void Probe::begin(Planning planning) {
    if (planning == Planning::custom)
        connection_.run("SET LOCAL plan_cache_mode = force_custom_plan");
    if (planning == Planning::generic)
        connection_.run("SET LOCAL plan_cache_mode = force_generic_plan");
    // Or the nulls that stand for its parameters would prune every partition.
    if (blind_ && !script_.commands[0].placeholders.empty())
        connection_.run("SET LOCAL enable_partition_pruning = off");

    for (std::size_t index = 0; index < current_; ++index) {
        if (!sets_for_session(index)) continue;
        const Query query = query_for(index, Planning::unprepared);
        sandbox_.run(query.text, query.parameters);
    }
}

// Such a setting outlives its transaction, but not our rollback, so it is made again in the next.
bool Probe::sets_for_session(std::size_t index) const {
    const Command& command = script_.commands[index];
    if (command.kind != Kind::sql) return false;
    if (command.word == "set") {
        const std::string rest = lower_case(trimmed(command.text.substr(3)));
        return !is_among(sql_text::leading_name(rest), {"local", "transaction", "constraints"});
    }
    return command.word == "reset" ||
           (command.mentions("set_config") && command.mentions("false") &&
            !statements_[index].takes_locks && !only_explains(index));
}

// A commit would run them, and take their locks, but a rollback does not.
void Probe::fire_deferred_triggers(Pass pass, Effect& last) {
    if (!request_.allow_writes || blind_) return;
    const Query query{"SET CONSTRAINTS ALL IMMEDIATE", {}};
    observe(query, pass, last);
    // Less the cost of the same with nothing left to fire.
    if (pass == Pass::clock) last.times.other -= sandbox_.run(query.text).time;
}

void Probe::commit(Pass pass, Execution& execution, Effect& last) {
    last.commits = true;
    const auto start = Clock::now();
    sandbox_.rewind();
    if (pass == Pass::clock) {
        const auto rewound = Clock::now();
        // Less the cost of a rollback that has nothing to release.
        sandbox_.rewind();
        last.times.other += (rewound - start) - (Clock::now() - rewound);
    }

    held_ = std::ranges::any_of(held_, is_advisory) ? held_locks() : std::set<HeldLock>{};
    std::erase_if(held_, std::not_fn(is_advisory));
    if (held_.empty()) return;
    for (Effect& effect : execution)
        for (HeldLock& lock : effect.taken)
            if (held_.contains(lock)) lock.scope = LockScope::session;
}

void Probe::run_command(std::size_t index, Pass pass, Planning planning, Effect& effect) {
    const Command& command = script_.commands[index];
    switch (command.kind) {
    case Kind::set:
        variables_[command.word] = evaluate(command.text, variables_, random_);
        break;
    case Kind::sleep:
        effect.sleep = parse_duration(evaluate(command.text, variables_, random_) + command.word,
                                      std::chrono::seconds(1));
        break;
    case Kind::sql:
        run_sql(index, pass, planning, effect);
        [[fallthrough]];
    case Kind::begin:
    case Kind::end:
        effect.round_trip = true;
    }
}

void Probe::run_sql(std::size_t index, Pass pass, Planning planning, Effect& effect) {
    const Command& command = script_.commands[index];
    Statement& statement = statements_[index];
    if (pass == Pass::prepare && command.can_be_planned()) {
        const Query query = bound(command);
        statement.prepared_name = sandbox_.prepare(query.text);
        statement.has_parameters = !query.parameters.empty();
        return;
    }

    const Query query = query_for(index, planning);
    effect.writes = statement.writes;
    effect.planned = command.can_be_planned();
    effect.sleeps = command.mentions("pg_sleep");

    if (only_explains(index)) {
        if (command.gset_prefix)
            throw InputError("\\gset needs the result of a write; give --allow-writes");
        return explain_only(query, pass, effect);
    }
    // A write whose row is needed must not run twice.
    if (pass == Pass::explain && command.can_be_planned() &&
        !(command.gset_prefix && statement.writes)) {
        effect.times = explain("ANALYZE, TIMING OFF, COSTS OFF", query).times;
        if (!command.gset_prefix) return;
        return store_row(command, sandbox_.run(query.text, query.parameters).rows);
    }
    const Rows rows = observe(query, pass, effect);
    if (command.gset_prefix) store_row(command, rows);
}

// Runs `query`, and adds what it did to `effect`.
Rows Probe::observe(const Query& query, Pass pass, Effect& effect) {
    auto before = pass == Pass::locks ? access_counters() : std::map<Oid, Access>{};
    Sandbox::Outcome outcome = sandbox_.run(query.text, query.parameters);
    effect.times.other += outcome.time;
    if (pass == Pass::locks) {
        note_locks(effect);
        for (const auto& [oid, after] : access_counters()) {
            const Access& old = before[oid];
            if (after.fetched == old.fetched && after.scans == old.scans) continue;
            Access& access = effect.accesses[oid];
            access.fetched += after.fetched - old.fetched;
            access.hits += after.hits - old.hits;
            access.scans += after.scans - old.scans;
        }
    }
    return std::move(outcome.rows);
}

Plan Probe::explain(std::string_view options, const Query& query) {
    const auto sql =
        fmt::format("EXPLAIN ({}, FORMAT JSON) {}{}", options, query.text, server::own_query_mark);
    Plan plan = server::parse_plan(sandbox_.run(sql, query.parameters).rows.text(0, 0));
    parallel_ |= plan.parallel;
    return plan;
}

void Probe::explain_only(const Query& query, Pass pass, Effect& effect) {
    const Plan plan = explain("VERBOSE, SUMMARY", query);
    effect.writes = statements_[current_].writes |= plan.writes;
    effect.times.planning = plan.times.planning;
    effect.times.execution = script_.mean_execution;
    if (pass != Pass::locks) return;
    note_locks(effect);
    for (const auto& [oid, entry] : catalog_)
        if (entry.has_file() && plan.scanned.contains({entry.schema, entry.name}))
            effect.accesses[oid] = {.fetched = 1, .hits = 1, .scans = 1};
    upper_bound_ = blind_ && could_lock_less(plan, effect);
}

// Values prune only through a condition on the partition key. A reused plan spares only the indexes
// that it does not scan, and a write opens those again.
bool Probe::could_lock_less(const Plan& plan, const Effect& effect) const {
    const bool has_parameters = !script_.commands[0].placeholders.empty();
    return std::ranges::any_of(effect.taken, [&](const HeldLock& lock) {
        const auto found = catalog_.find(lock.oid);
        if (lock.type != LockTagType::relation || found == catalog_.end()) return false;
        const CatalogEntry& entry = found->second;
        if (entry.is_index())
            return !script_.is_always_planned && lock.mode != LockMode::row_exclusive &&
                   !effect.accesses.contains(lock.oid);
        const auto parent = catalog_.find(entry.parent);
        return has_parameters && parent != catalog_.end() &&
               plan.could_prune(parent->second.partition_key);
    });
}

Probe::Query Probe::bound(const Command& command) const {
    Query query;
    std::size_t copied = 0;
    std::map<std::string, std::size_t> numbers;
    for (const auto& [offset, name, quoted] : command.placeholders) {
        if (quoted) continue;
        // pgbench gives each use of a variable its own parameter, and so its own type.
        if (!script_.imported || !numbers.contains(name)) {
            const auto value = variables_.find(name);
            query.parameters.push_back(value != variables_.end() ? value->second : "");
            numbers[name] = query.parameters.size();
        }
        query.text +=
            fmt::format("{}${}", command.text.substr(copied, offset - copied), numbers[name]);
        copied = offset + 1 + name.size();
    }
    query.text += command.text.substr(copied);
    return query;
}

// As in pgbench, what is not a variable stays: an array slice, or the minutes of a time.
Probe::Query Probe::substituted(const Command& command) const {
    Query query;
    std::size_t copied = 0;
    for (const Placeholder& placeholder : command.placeholders) {
        const auto value = variables_.find(placeholder.name);
        if (value == variables_.end()) continue;
        query.text += command.text.substr(copied, placeholder.offset - copied) + value->second;
        copied = placeholder.offset + 1 + placeholder.name.size();
    }
    query.text += command.text.substr(copied);
    return query;
}

Probe::Query Probe::query_for(std::size_t index, Planning planning) {
    const Command& command = script_.commands[index];
    if (!command.can_be_planned() || (request_.mode == QueryMode::simple && !script_.imported))
        return substituted(command);

    for (const Placeholder& placeholder : command.placeholders)
        if (!placeholder.quoted) value_of(variables_, placeholder.name);
    Query query = bound(command);
    // Without parameters, a prepared statement never gets a custom plan.
    if (planning == Planning::unprepared ||
        (planning == Planning::custom && !statements_[index].has_parameters))
        return query;

    for (std::string& parameter : query.parameters)
        parameter = blind_ ? "NULL" : connection_.literal(parameter);
    std::string text = "EXECUTE " + statements_[index].prepared_name;
    if (!query.parameters.empty()) text += fmt::format("({})", fmt::join(query.parameters, ","));
    return {text, {}};
}

bool Probe::only_explains(std::size_t index) const {
    return blind_ || (statements_[index].writes && !request_.allow_writes);
}

void Probe::mark_gaps(ObservedScript& script) const {
    script.blind = blind_;
    script.unrun_writes =
        !blind_ && !request_.allow_writes && std::ranges::any_of(statements_, &Statement::writes);
    script.upper_bound = upper_bound_;
    script.parallel = parallel_;
    script.makes_relations = makes_relations_;
}

void Probe::store_row(const Command& command, const Rows& rows) {
    if (rows.size() != 1)
        throw InputError(fmt::format("\\gset needs one row, and got {}", rows.size()));
    for (int column = 0; column < rows.columns(); ++column)
        variables_[*command.gset_prefix + rows.name(column)] = rows.text(0, column);
}

bool Probe::has_used_generic_plan() {
    const Rows rows = connection_.ask(
        "SELECT name FROM pg_catalog.pg_prepared_statement() WHERE generic_plans > 0");
    for (int row = 0; row < rows.size(); ++row)
        for (Statement& statement : statements_)
            if (statement.prepared_name == rows.text(row, 0)) statement.generic = true;
    return std::ranges::any_of(statements_, [](const Statement& statement) {
        return statement.generic && statement.takes_locks;
    });
}

std::set<HeldLock> Probe::held_locks() {
    const Rows rows = connection_.ask(locks_query);
    std::set<HeldLock> locks;
    int transaction_ids = 0;
    for (int row = 0; row < rows.size(); ++row)
        if (const auto lock =
                server::lock_from(rows.text(row, 0), rows.oid(row, 1), rows.oid(row, 2),
                                  rows.oid(row, 3), rows.text(row, 4), rows.flag(row, 5)))
            // The enclosing transaction keeps its id from pass to pass, so only a second id, the
            // savepoint's, shows that this pass wrote.
            if (lock->type != LockTagType::transaction || ++transaction_ids == 2)
                locks.insert(*lock);
    return locks;
}

void Probe::note_locks(Effect& effect) {
    std::set<HeldLock> now = held_locks();
    std::ranges::set_difference(now, held_, std::back_inserter(effect.taken), std::less{});
    std::ranges::set_difference(held_, now, std::back_inserter(effect.released), std::less{});
    std::ranges::sort(effect.taken, std::less{});
    if (!effect.taken.empty()) statements_[current_].takes_locks = true;
    held_ = std::move(now);
}

void Probe::note_relations(const Execution& execution) {
    extend_catalog(connection_, sandbox_, catalog_, execution);
    sandbox_.rewind();
    for (const Effect& effect : execution)
        for (const HeldLock& lock : effect.taken)
            makes_relations_ |=
                lock.type == LockTagType::relation && !catalog_.at(lock.oid).is_named;
}

// pg_locks does not say whether a lock would have been waited for, but the functions' names do.
void Probe::note_tried_locks(Execution& execution) {
    for (std::size_t index = 0; index < execution.size(); ++index) {
        if (std::ranges::none_of(execution[index].taken, is_advisory)) continue;
        std::optional<bool>& tries = statements_[index].tries_advisory_locks;
        if (!tries) tries = sandbox_.reaches(script_.commands[index].text, "pg_try_advisory_");
        execution[index].tries_advisory_locks = *tries;
    }
}

// The counters run on across rollbacks, so only differences mean anything. Those of the catalogs
// would count this query's own work.
std::map<Oid, Access> Probe::access_counters() {
    std::vector<Oid> oids;
    for (const auto& [oid, entry] : catalog_)
        if (entry.has_file() && oid >= first_user_oid) oids.push_back(oid);
    const Rows rows =
        connection_.ask(counters_query, {fmt::format("{{{}}}", fmt::join(oids, ","))});
    std::map<Oid, Access> counters;
    for (int row = 0; row < rows.size(); ++row)
        counters[rows.oid(row, 0)] = {rows.number(row, 1), rows.number(row, 2),
                                      rows.number(row, 3)};
    return counters;
}

}
