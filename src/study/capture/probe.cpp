#include "probe.hpp"

#include "catalog.hpp"
#include "explain.hpp"
#include "expression.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/format.h>

#include <algorithm>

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
      sandbox_(connection, request, request.allow_writes),
      blind_(script.imported && script.samples.empty()), statements_(script.commands.size()),
      variables_(request.variables) {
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
                extend_catalog(connection_, catalog_, execution);
                sandbox_.rewind();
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
    if (blind_) connection_.run("SET LOCAL enable_partition_pruning = off");

    // A plain SET outlives its transaction, but not our rollback.
    for (std::size_t index = 0; index < current_; ++index) {
        const Command& earlier = script_.commands[index];
        if (earlier.kind == Kind::sql && earlier.word == "set" &&
            !lower_case(trimmed(earlier.text.substr(3))).starts_with("local"))
            connection_.run(substituted(earlier).text);
    }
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
    const auto explain = [&](std::string_view options) {
        const auto sql = fmt::format("EXPLAIN ({}, FORMAT JSON) {}", options, query.text);
        return parse_plan(connection_.ask(sql, query.parameters).text(0, 0));
    };
    effect.writes = statement.writes;
    effect.planned = command.can_be_planned();
    effect.tries_advisory_locks =
        lower_case(command.text).find("pg_try_advisory_") != std::string::npos;

    if (only_explains(index)) {
        if (command.gset_prefix)
            throw InputError("\\gset needs the result of a write; give --allow-writes");
        const Plan plan = explain("VERBOSE, SUMMARY");
        effect.times.planning = plan.times.planning;
        effect.times.execution = script_.mean_execution;
        if (pass != Pass::locks) return;
        note_locks(effect);
        for (const auto& [oid, entry] : catalog_)
            if (entry.has_file() && plan.scanned.contains({entry.schema, entry.name}))
                effect.accesses[oid] = {.fetched = 1, .hits = 1, .scans = 1};
    } else if (pass == Pass::explain && command.can_be_planned()) {
        if (command.gset_prefix && statement.writes) // It must not run twice.
            return store_row(command, connection_.run(query.text, query.parameters));
        effect.times = explain("ANALYZE, TIMING OFF, COSTS OFF").times;
        if (command.gset_prefix) store_row(command, connection_.run(query.text, query.parameters));
    } else {
        auto before = pass == Pass::locks ? access_counters() : std::map<Oid, Access>{};
        const auto start = Clock::now();
        const Rows rows = connection_.run(query.text, query.parameters);
        effect.times.other = Clock::now() - start;
        if (command.gset_prefix) store_row(command, rows);
        if (pass != Pass::locks) return;
        note_locks(effect);
        for (const auto& [oid, after] : access_counters()) {
            const Access& old = before[oid];
            if (after.fetched > old.fetched || after.scans > old.scans)
                effect.accesses[oid] = {after.fetched - old.fetched, after.hits - old.hits,
                                        after.scans - old.scans};
        }
    }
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

bool Probe::is_incomplete() const {
    return (blind_ || !request_.allow_writes) &&
           std::ranges::any_of(statements_, &Statement::writes);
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
        if (const auto lock = lock_from(rows.text(row, 0), rows.oid(row, 1), rows.oid(row, 2),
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
    if (!effect.taken.empty()) statements_[current_].takes_locks = true;
    held_ = std::move(now);
}

// The counters run on across rollbacks, so only differences mean anything. Those of the catalogs
// would count this query's own work.
std::map<Oid, Access> Probe::access_counters() {
    std::vector<Oid> oids;
    for (const auto& [oid, entry] : catalog_)
        if (entry.has_file() && oid >= Tenants::first_user_oid) oids.push_back(oid);
    const Rows rows =
        connection_.ask(counters_query, {fmt::format("{{{}}}", fmt::join(oids, ","))});
    std::map<Oid, Access> counters;
    for (int row = 0; row < rows.size(); ++row)
        counters[rows.oid(row, 0)] = {rows.number(row, 1), rows.number(row, 2),
                                      rows.number(row, 3)};
    return counters;
}

}
