// What is asked before the samples and after them.
#include "pgcontend/server/watch.hpp"

#include "look.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/server/catalog.hpp"
#include "pgcontend/server/explain.hpp"
#include "pgcontend/server/index_facts.hpp"
#include "pgcontend/server/interrupts.hpp"
#include "pgcontend/server/statistics.hpp"
#include "sampler.hpp"

#include <fmt/format.h>

#include <thread>

namespace pgcontend::server {
namespace {

constexpr int most_failures_in_a_row = 3;
constexpr std::size_t most_unsampled_statements = 200;
constexpr std::size_t most_explained = 20;

constexpr const char* server_query = R"(
SELECT oid, datname, pg_is_in_recovery(),
       EXISTS (SELECT FROM pg_roles
               WHERE rolname IN ('rds_superuser', 'cloudsqlsuperuser', 'azure_pg_admin')),
       (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_stat_statements'
            AND current_setting('pg_stat_statements.track', true) IN ('top', 'all')
            AND has_schema_privilege(extnamespace, 'USAGE')),
       to_regclass('pg_catalog.pg_stat_lock') IS NOT NULL,
       pg_has_role('pg_read_all_stats', 'USAGE'), quote_ident(current_user),
       current_setting('track_activities')::bool
FROM pg_database WHERE datname = current_database())";

constexpr const char* calls_query = R"(
SELECT queryid, sum(calls), sum(total_exec_time) FROM {}.pg_stat_statements(false)
WHERE toplevel AND dbid = $1 AND queryid IS NOT NULL GROUP BY 1)";

constexpr const char* texts_query = R"(
SELECT DISTINCT ON (queryid) queryid, query FROM {}.pg_stat_statements(true)
WHERE queryid = ANY ($1::int8[]) AND dbid = $2 AND strpos(query, $3) = 0)";

constexpr const char* writes_query = R"(
SELECT nspname, relname, pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_tuples_updated(c.oid)
                         + pg_stat_get_tuples_deleted(c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'm') AND c.oid >= 16384)";

constexpr const char* named_query = R"(
SELECT DISTINCT ON (relname) oid FROM pg_class
WHERE relname = ANY ($1::name[]) AND relkind IN ('r', 'p', 'v', 'm', 'f') AND oid >= 16384
ORDER BY relname, relnamespace)";

// The planner runs any function that is not volatile, and with our rights. So we plan other
// people's SQL only if the owners of all such functions have those rights already.
constexpr const char* may_plan_query = R"(
SELECT NOT EXISTS (SELECT FROM pg_proc WHERE oid >= 16384 AND provolatile <> 'v'
                       AND NOT pg_has_role(proowner, current_user, 'MEMBER'))
       AND bool_and(has_table_privilege(o, 'SELECT'))
FROM unnest($1::oid[]) o)";

// The cumulative statistics that are read only twice.
struct Totals {
    struct Calls {
        double count = 0;
        double ms = 0;
    };

    Duration at{};
    std::map<std::int64_t, Calls> statements;
    std::map<std::pair<std::string, std::string>, double> writes;
    double fastpath_exceeded = 0;
    double deadlocks = 0;
};

std::int64_t query_id_in(const Rows& rows, int row) {
    return std::strtoll(rows.text(row, 0).c_str(), nullptr, 10);
}

std::string as_array_item(const std::string& name) {
    std::string item = "\"";
    for (const char c : name)
        item.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
    return item + '"';
}

class Watcher {
public:
    explicit Watcher(const Watch& request)
        : request_(request), connection_(request.target, "10"),
          numbering_(recording_, request.keeps_text) {}

    observe::Recording watch() {
        ask_about_server();
        std::optional<Totals> before, after;
        attempt("the cumulative statistics", [&] { before = read_totals(); });
        Sampler sampler(connection_, recording_, numbering_, database_, request_.time);
        keep_sampling(sampler);

        const HeldInterrupts held;
        attempt("the cumulative statistics", [&] { after = read_totals(); });
        if (before && after)
            attempt("pg_stat_statements", [&] { add_differences(*before, *after); });
        attempt("the catalogs", [&] { describe_relations_seen(); });
        explain_unseen(sampler.looks());
        attempt("the statistics of indexes", [&] { describe_indexes(); });
        attempt("the tables' sizes", [&] { add_sizes(); });
        if (before && after) add_write_rates(*before, *after);
        return std::move(recording_);
    }

private:
    // The samples are worth having without any of these.
    void attempt(const char* what, const std::function<void()>& work) {
        if (is_lost_) return;
        try {
            const Visit visit(connection_);
            visit_began_ = visit.began();
            work();
        } catch (const ServerError& error) {
            recording_.notes.push_back(fmt::format("{} could not be read: {}", what, error.what()));
        }
    }

    void ask_about_server() {
        const Visit visit(connection_);
        const Rows server = connection_.ask(server_query);
        if (!server.flag(0, 6))
            throw InputError(fmt::format("this role cannot see other sessions; have a superuser "
                                         "run: GRANT pg_monitor TO {};",
                                         printable(server.text(0, 7))));
        if (!server.flag(0, 8))
            throw InputError("track_activities is off, so the server does not show what its "
                             "sessions do; set it to on, and reload");
        database_ = server.oid(0, 0);
        recording_.database = server.text(0, 1);
        recording_.release = static_cast<unsigned>(connection_.release());
        recording_.is_standby = server.flag(0, 2);
        recording_.is_managed = server.flag(0, 3);
        statements_schema_ = server.text(0, 4);
        has_stat_lock_ = server.flag(0, 5);

        const Rows settings = connection_.ask(
            "SELECT name, current_setting(name) FROM pg_settings WHERE name = ANY ($1::text[])",
            {fmt::format("{{track_activity_query_size,{}}}", fmt::join(request_.settings, ","))});
        for (int row = 0; row < settings.size(); ++row)
            recording_.settings[settings.text(row, 0)] = settings.text(row, 1);
    }

    Totals read_totals() {
        Totals totals;
        totals.at = visit_began_;
        if (!statements_schema_.empty()) {
            const Rows rows =
                connection_.ask(fmt::format(fmt::runtime(calls_query), statements_schema_),
                                {std::to_string(database_)});
            for (int row = 0; row < rows.size(); ++row)
                totals.statements[query_id_in(rows, row)] = {rows.real(row, 1), rows.real(row, 2)};
        }
        if (has_stat_lock_)
            totals.fastpath_exceeded =
                connection_.ask("SELECT sum(fastpath_exceeded) FROM pg_stat_lock").real(0, 0);
        totals.deadlocks =
            connection_.ask("SELECT pg_stat_get_db_deadlocks($1)", {std::to_string(database_)})
                .real(0, 0);
        const Rows rows = connection_.ask(writes_query);
        for (int row = 0; row < rows.size(); ++row)
            totals.writes[{rows.text(row, 0), rows.text(row, 1)}] = rows.real(row, 2);
        return totals;
    }

    void keep_sampling(Sampler& sampler) {
        using Time = Allowance::Clock;
        const HeldInterrupts held;
        const auto start = Time::now();
        for (int failures = 0; !interrupt_is_pending() && !is_lost_;) {
            const auto now = Time::now();
            const bool is_over = now - start >= request_.time;
            if (is_over && recording_.samples.size() >= 2) break;
            request_.on_progress(now - start);
            if (now < sampler.next_due() && !is_over) {
                std::this_thread::sleep_until(std::min({sampler.next_due(), start + request_.time,
                                                        now + std::chrono::milliseconds(100)}));
                continue;
            }
            try {
                sampler.sample();
                failures = 0;
            } catch (const std::runtime_error& error) {
                if (interrupt_is_pending()) break;
                is_lost_ = ++failures == most_failures_in_a_row;
                if (is_lost_ && recording_.samples.size() < 2) throw;
                if (is_lost_)
                    recording_.notes.push_back(
                        fmt::format("the watch ended early: {}", error.what()));
            }
        }
        if (recording_.samples.size() < 2) check_for_interrupts();
    }

    // A count that fell was reset or evicted meanwhile, and says nothing.
    void add_differences(const Totals& before, const Totals& after) {
        if (has_stat_lock_ && after.fastpath_exceeded >= before.fastpath_exceeded)
            recording_.fastpath_exceeded = after.fastpath_exceeded - before.fastpath_exceeded;
        if (after.deadlocks >= before.deadlocks)
            recording_.deadlocks = after.deadlocks - before.deadlocks;
        if (statements_schema_.empty() || after.at <= before.at) return;
        recording_.statements_span = after.at - before.at;

        std::map<std::int64_t, Totals::Calls> growth;
        std::vector<std::int64_t> unsampled;
        for (const auto& [id, now] : after.statements) {
            const auto earlier = before.statements.find(id);
            const Totals::Calls then =
                earlier != before.statements.end() ? earlier->second : Totals::Calls{};
            if (now.count <= then.count) continue;
            growth[id] = {now.count - then.count, std::max(now.ms - then.ms, 0.0)};
            if (!numbering_.statement_with(id)) unsampled.push_back(id);
        }
        std::ranges::sort(unsampled, std::greater{},
                          [&](std::int64_t id) { return growth[id].count; });
        unsampled.resize(std::min(unsampled.size(), most_unsampled_statements));
        const Rows texts =
            connection_.ask(fmt::format(fmt::runtime(texts_query), statements_schema_),
                            {fmt::format("{{{}}}", fmt::join(unsampled, ",")),
                             std::to_string(database_), own_query_mark});
        for (int row = 0; row < texts.size(); ++row)
            numbering_.execution(texts.text(row, 1), query_id_in(texts, row));

        for (const auto& [id, calls] : growth) {
            const auto number = numbering_.statement_with(id);
            if (!number) continue;
            observe::Statement& statement = recording_.statements[*number];
            statement.calls = statement.calls.value_or(0) + calls.count;
            statement.execution += from_seconds(calls.ms / 1000);
        }
    }

    void add_sizes() {
        recording_.sizes = table_sizes(connection_);
        Catalog& catalog = recording_.catalog;
        for (const TableSize& table : recording_.sizes)
            for (const Oid oid :
                 catalog.named(server_relation(1, table.nspname, table.relname).name))
                catalog.update(oid, [&](Relation& relation) { relation.rows = table.rows; });
    }

    // The watch is the better guide for a table that was written during it.
    void add_write_rates(const Totals& before, const Totals& after) {
        for (TableSize& table : recording_.sizes) {
            const auto then = before.writes.find({table.nspname, table.relname});
            const auto now = after.writes.find({table.nspname, table.relname});
            if (then != before.writes.end() && now != after.writes.end() &&
                now->second > then->second && after.at > before.at)
                table.writes_per_second = std::round(1000 * (now->second - then->second) /
                                                     to_seconds(after.at - before.at)) /
                                          1000;
        }
    }

    void describe_relations_seen() {
        std::set<Oid> oids;
        for (const observe::LockSet& locks : recording_.lock_sets)
            for (const observe::Hold& hold : locks)
                if (hold.type == LockTagType::relation) oids.insert(hold.id);
        describe_without_locking(connection_, recording_.catalog, {oids.begin(), oids.end()});

        std::set<std::string> names;
        for (const observe::Statement& statement : recording_.statements)
            names.insert(statement.outline.tables.begin(), statement.outline.tables.end());
        for (const Relation& relation : recording_.catalog)
            names.erase(relation.relname);
        std::vector<std::string> items;
        std::ranges::transform(names, std::back_inserter(items), as_array_item);
        const Rows rows =
            connection_.ask(named_query, {fmt::format("{{{}}}", fmt::join(items, ","))});
        std::vector<Oid> named;
        named.reserve(static_cast<std::size_t>(rows.size()));
        for (int row = 0; row < rows.size(); ++row)
            named.push_back(rows.oid(row, 0));
        describe_without_locking(connection_, recording_.catalog, named);
    }

    // Planning a statement, or reading an index's definition, would join such a queue.
    bool has_queue_for_a_table() const {
        return std::ranges::any_of(recording_.samples.back().sessions, [&](const auto& session) {
            return recording_.waits[session.wait] == "Lock:relation";
        });
    }

    // The queries that no look caught holding their locks, the most often sampled first.
    std::vector<std::uint32_t> unseen_queries() const {
        std::map<std::uint32_t, std::size_t> sampled;
        std::set<std::uint32_t> caught;
        for (const observe::Sample& sample : recording_.samples) {
            for (const observe::Activity& session : sample.sessions)
                if (!session.is_elsewhere) ++sampled[session.statement];
            if (!sample.look) continue;
            for (const observe::Holder& holder : sample.look->holders)
                if (holder.is_steady) caught.insert(sample.find(holder.pid)->statement);
        }
        std::vector<std::uint32_t> numbers;
        for (const auto& [number, times] : sampled)
            if (const sql::Outline& outline = recording_.statements[number].outline;
                !caught.contains(number) && !numbering_.example(number).empty() &&
                outline.verb == "SELECT" && outline.rows == sql::Outline::Rows::none &&
                !outline.tables.empty())
                numbers.push_back(number);
        std::ranges::stable_sort(numbers, std::greater{},
                                 [&](std::uint32_t number) { return sampled[number]; });
        numbers.resize(std::min(numbers.size(), most_explained));
        return numbers;
    }

    // A statement that is over in microseconds may never be caught, but its plan takes the same
    // locks. Seeing them takes a look, so this goes on only while looks are cheap.
    void explain_unseen(Allowance& looks) {
        if (is_lost_ || has_queue_for_a_table()) return;
        const auto deadline = Allowance::Clock::now() + std::chrono::seconds(2);
        for (const std::uint32_t number : unseen_queries()) {
            if (looks.due() > deadline) return;
            try {
                explain(number, looks);
            } catch (const ServerError&) {
                // It may need the application's search_path or temporary tables.
            }
        }
    }

    void explain(std::uint32_t number, Allowance& looks) {
        observe::Statement& statement = recording_.statements[number];
        std::vector<Oid> tables;
        for (const Relation& relation : recording_.catalog)
            if (std::ranges::count(statement.outline.tables, relation.relname) > 0)
                tables.push_back(relation.oid);
        {
            const Visit visit(connection_);
            if (!connection_.ask(may_plan_query, {fmt::format("{{{}}}", fmt::join(tables, ","))})
                     .flag(0, 0))
                return;
        }
        recording_.may_explain = true;
        std::this_thread::sleep_until(looks.due());

        const Visit visit(connection_);
        connection_.ask("SET LOCAL search_path TO DEFAULT");
        // The first planning fills our backend's caches, which the application's have done already.
        const std::string sql = "EXPLAIN (SUMMARY, FORMAT JSON) " + numbering_.example(number);
        connection_.ask(sql);
        const Duration planning = parse_plan(connection_.ask(sql).text(0, 0)).times.planning;
        connection_.ask("SET LOCAL search_path = pg_catalog");
        const Rows own =
            connection_.ask("SELECT pg_backend_pid(), " + epoch_of("clock_timestamp()"));
        const std::vector<Rows> results = connection_.ask_all(look_statements());
        looks.spend(time_in(results[1], 0, 0) - time_in(own, 0, 1));
        for (const observe::Holder& holder : read_look(results[0], database_, numbering_).holders)
            if (holder.pid == own.oid(0, 0)) statement.planned_locks = holder.lock_set;
        statement.planning = planning;
    }

    void describe_indexes() {
        const auto spare = add_index_facts(connection_, recording_.catalog, {});
        if (recording_.setting("track_counts") == "on")
            recording_.statistics_age = statistics_age(connection_);
        if (!has_queue_for_a_table()) add_definitions(connection_, recording_.catalog, spare);
    }

    const Watch& request_;
    Connection connection_;
    observe::Recording recording_;
    Numbering numbering_;
    Oid database_ = 0;
    std::string statements_schema_; // Empty without pg_stat_statements.
    bool has_stat_lock_ = false;
    bool is_lost_ = false;
    Duration visit_began_{};
};

}

observe::Recording watch(const Watch& request) {
    return Watcher(request).watch();
}

}
