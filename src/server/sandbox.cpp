#include "pgcontend/server/sandbox.hpp"

#include "pgcontend/server/interrupts.hpp"

#include <fmt/core.h>

namespace pgcontend::server {
namespace {

constexpr const char* guards_query = R"(
SELECT pg_catalog.current_setting('transaction_read_only')::bool,
       pg_catalog.set_config('statement_timeout', $1, true),
       pg_catalog.set_config('lock_timeout', $2, true),
       pg_catalog.set_config('idle_in_transaction_session_timeout', '30s', true))";

constexpr const char* untracked_query = R"(
SELECT pg_catalog.set_config('pg_stat_statements.track', 'none', true)
WHERE pg_catalog.current_setting('pg_stat_statements.track', true) IS NOT NULL
  AND pg_catalog.has_parameter_privilege('pg_stat_statements.track', 'SET'))";

// A table stands for its triggers, as if its source were their functions' names. A BEGIN ATOMIC
// body is stored parsed, and printing it would lock its tables, so its calls and clauses are picked
// out.
constexpr const char* reaches_query = R"(
WITH RECURSIVE routine(called, source) AS NOT MATERIALIZED (
    SELECT lower(proname), lower(prosrc) FROM pg_proc
  UNION ALL
    SELECT lower(proname), concat_ws(' ',
        (SELECT string_agg(lower(callee.proname), ' ')
         FROM regexp_matches(p.prosqlbody::text, ':funcid (\d+)', 'g') id
         JOIN pg_proc callee ON callee.oid = id[1]::oid),
        CASE WHEN prosqlbody::text ~ ':limitCount [{]' THEN 'limit' END,
        CASE substring(prosqlbody::text FROM ':waitPolicy ([12])')
            WHEN '1' THEN 'skip locked' WHEN '2' THEN 'nowait' END)
    FROM pg_proc p WHERE prosqlbody IS NOT NULL AND oid >= 16384
  UNION ALL
    SELECT lower(relname), lower(proname) FROM pg_trigger, pg_class c, pg_proc p
    WHERE $3 AND NOT tgisinternal AND c.oid = tgrelid AND p.oid = tgfoid
), culprit(name) AS (
    SELECT called FROM routine WHERE source ~* $2
  UNION
    SELECT called FROM routine, culprit
    WHERE strpos(source, name) > 0 AND name = ANY (regexp_split_to_array(source, '\W+'))
)
SELECT $1 ~* $2 OR EXISTS (
    SELECT FROM culprit WHERE name = ANY (regexp_split_to_array(lower($1), '\W+'))))";

// RESET, SET TO DEFAULT, and a set_config() that names this setting or computes the name.
constexpr const char* resets_read_only =
    R"(reset\W+transaction_read_only|transaction_read_only\W+(to\W+)?default|)"
    R"(set_config\W*\((?!\s*'(?!transaction_read_only)[\w.]*'(::text)?\s*,))";

// SET CONSTRAINTS takes a name for all that have it in a schema.
constexpr const char* deferred_query = R"(
SELECT string_agg(name, ',') FROM (
    SELECT format('%s.%I', connamespace::regnamespace, conname) AS name FROM pg_constraint
    WHERE has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace)
    GROUP BY connamespace, conname HAVING bool_and(condeferrable) AND bool_or(condeferred)) names)";

ServerError lifts_read_only() {
    return {"this would end the read-only mode; take it out, or give --allow-writes", ""};
}

std::string milliseconds(Duration time) {
    return std::to_string(std::chrono::ceil<std::chrono::milliseconds>(time).count());
}

}

Sandbox::Sandbox(Connection& connection, bool writable)
    : connection_(connection), writable_(writable) {
    check_for_interrupts();
    connection.recover();
    connection.ask(
        fmt::format("BEGIN ISOLATION LEVEL READ COMMITTED, READ {}", writable ? "WRITE" : "ONLY"));
    set_up();

    const Rows session = connection.ask(
        "SELECT pg_catalog.pg_backend_pid(), EXISTS (SELECT FROM pg_catalog.pg_lock_status() "
        "WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'advisory')");
    if (session.flag(0, 1)) {
        connection.run("ROLLBACK");
        throw std::runtime_error("the pooler gave a session that holds another client's advisory "
                                 "locks; connect to the server directly");
    }
    lookout_.emplace(connection.target(), session.text(0, 0));
    // Under a savepoint, a read-only transaction cannot be set to be writable.
    connection.run("SAVEPOINT pgcontend");
}

Sandbox::~Sandbox() {
    try {
        rewind();
        deallocate_all();
        release_advisory_locks();
        connection_.run("ROLLBACK");
    } catch (const std::runtime_error&) {
        // A connection that closes within a transaction ends its session, behind a pooler too.
    }
}

void Sandbox::impose_guards() {
    const Rows guards =
        connection_.ask(guards_query, {milliseconds(connection_.target().statement_timeout),
                                       milliseconds(connection_.target().lock_timeout)});
    if (!writable_ && !guards.flag(0, 0)) throw lifts_read_only();
}

void Sandbox::set_up() {
    connection_.ask(untracked_query);
    impose_guards();
    savepoint();
    try {
        // Without this, a statement would run on after its client had gone.
        connection_.run("SET LOCAL client_connection_check_interval = 100");
    } catch (const ServerError&) {
        roll_back(); // A server on Windows cannot.
    }
    release();
}

Duration Sandbox::roll_back() {
    const auto start = std::chrono::steady_clock::now();
    connection_.run("ROLLBACK TO pgcontend_inner");
    return std::chrono::steady_clock::now() - start;
}

void Sandbox::release_as_if_committed() {
    release();
    for (const char* reset : {"CLOSE ALL", "RESET ROLE", "RESET ALL"})
        connection_.run(reset);
    set_up();

    // The constraints were made immediate in order to fire them.
    savepoint();
    read_catalogs();
    const std::string deferred = connection_.ask(deferred_query).text(0, 0);
    roll_back();
    release();
    if (!deferred.empty()) connection_.run(fmt::format("SET CONSTRAINTS {} DEFERRED", deferred));
}

bool Sandbox::reaches(const std::string& sql, const char* pattern, bool through_triggers) {
    read_catalogs();
    const bool matches =
        connection_.ask(reaches_query, {sql, pattern, through_triggers ? "t" : "f"}).flag(0, 0);
    rewind();
    return matches;
}

// PostgreSQL 15 lets transaction_read_only be reset, and one statement could do that and write
// before impose_guards() had its turn. Later releases refuse it themselves.
void Sandbox::check_keeps_read_only(const std::string& sql) {
    if (!writable_ && connection_.release() == 15 && reaches(sql, resets_read_only))
        throw lifts_read_only();
}

Sandbox::Outcome Sandbox::run(const std::string& sql, const std::vector<std::string>& parameters) {
    check_for_interrupts();
    const auto start = std::chrono::steady_clock::now();
    Rows rows = connection_.run(sql, parameters, std::ref(lookout_.value()));
    const Duration time = std::chrono::steady_clock::now() - start;
    impose_guards();
    return {std::move(rows), time};
}

void Sandbox::read_catalogs() {
    connection_.run("SET LOCAL search_path = pg_catalog");
    connection_.run("SET LOCAL jit = off");
}

std::string Sandbox::prepare(const std::string& sql) {
    std::string name = fmt::format("pgcontend_{}", prepared_.size());
    connection_.run(fmt::format("PREPARE {} AS {}", name, sql), {}, std::ref(lookout_.value()));
    return prepared_.emplace_back(std::move(name));
}

void Sandbox::deallocate_all() {
    for (; !prepared_.empty(); prepared_.pop_back())
        connection_.run("DEALLOCATE " + prepared_.back());
}

}
