#include "pgcontend/server/statistics.hpp"

#include "pgcontend/server/sandbox.hpp"

#include "pgcontend/server/index_facts.hpp"
#include <fmt/core.h>

namespace pgcontend::server {
namespace {

// A table grows between one VACUUM or ANALYZE and the next, and its count of live rows shows that.
// If $1 allows, such a table is then measured; otherwise its pages are scaled by that count. A page
// of which nothing is known is taken to hold 50 rows. The counts are at least $2 seconds old.
constexpr const char* sizes_query = R"(
SELECT nspname, c.relname,
       ceil(CASE WHEN heap IS NOT NULL THEN heap + coalesce(pg_relation_size(t.oid) / block, 0)
                 WHEN c.reltuples > 0 THEN c.relpages * greatest(live / c.reltuples, 1) + coalesce(t.relpages, 0)
                 ELSE greatest(c.relpages, live / 50.0) + coalesce(t.relpages, 0) END)::bigint,
       CASE WHEN heap IS NULL THEN coalesce(i.pages, 0) ELSE pg_indexes_size(c.oid) / block END,
       CASE WHEN heap IS NULL THEN greatest(c.reltuples, live::float8)
            WHEN c.reltuples > 0 THEN least(live, c.reltuples::float8 * heap / greatest(c.relpages, 1))
            ELSE coalesce(nullif(live, 0), 50 * heap) END::bigint,
       CASE WHEN current_setting('track_counts')::bool THEN
           round((pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_tuples_updated(c.oid) +
                  pg_stat_get_tuples_deleted(c.oid)) / greatest(seconds, $2::numeric, 1), 3)
       END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_class t ON t.oid = c.reltoastrelid
LEFT JOIN (SELECT indrelid, sum(relpages) AS pages FROM pg_index JOIN pg_class ON oid = indexrelid
           GROUP BY 1) i ON indrelid = c.oid,
LATERAL pg_stat_get_live_tuples(c.oid) live,
(SELECT extract(epoch FROM now() - coalesce(stats_reset, pg_postmaster_start_time())) AS seconds,
        current_setting('block_size')::int AS block
 FROM pg_stat_database WHERE datname = current_database()) server,
LATERAL (SELECT CASE WHEN $1 AND live > 1.1 * c.reltuples THEN pg_relation_size(c.oid) / block END AS heap) file
WHERE c.relkind IN ('r', 'm') AND c.oid >= 16384 AND c.relpersistence <> 't'
      AND (c.reltuples >= 0 OR live > 0 OR $1)
ORDER BY 1, 2)";

// Milliseconds for each flush. Writes count only where wal_sync_method syncs as it writes, since
// a commit's own is short and their mean is that of bulk loads.
constexpr const char* wal_times_query = R"(
SELECT coalesce(wal_sync_time / nullif(wal_sync, 0), wal_write_time / nullif(wal_write, 0))
FROM pg_stat_wal WHERE current_setting('track_wal_io_timing')::bool AND current_setting('fsync')::bool)";
constexpr const char* io_times_query = R"(
SELECT coalesce(sum(fsync_time) / nullif(sum(fsyncs), 0), sum(write_time) / nullif(sum(writes), 0))
FROM pg_stat_io WHERE object = 'wal' AND context = 'normal' AND backend_type = 'client backend'
     AND current_setting('track_wal_io_timing')::bool AND current_setting('fsync')::bool)";

// Whether commits wait for a standby whose lag is not shown, and then the lag in milliseconds.
constexpr const char* standby_query = R"(
SELECT waits AND lag IS NULL, CASE WHEN waits THEN 1000 * extract(epoch FROM lag) END
FROM (SELECT current_setting('synchronous_standby_names') <> ''
             AND current_setting('synchronous_commit') NOT IN ('off', 'local') AS waits,
             min(flush_lag) AS lag
      FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum')) standbys)";

std::vector<TableSize> read_sizes(Connection& connection, bool may_measure) {
    const Rows rows =
        connection.ask(sizes_query, {may_measure ? "t" : "f",
                                     std::to_string(to_seconds(statistics_age(connection)))});
    std::vector<TableSize> sizes;
    for (int row = 0; row < rows.size(); ++row) {
        TableSize& size =
            sizes.emplace_back(TableSize{rows.text(row, 0), rows.text(row, 1), rows.number(row, 2),
                                         rows.number(row, 3), rows.number(row, 4)});
        if (!rows.is_null(row, 5)) size.writes_per_second = rows.real(row, 5);
    }
    return sizes;
}

}

std::optional<Statements> pg_stat_statements(Sandbox& sandbox) {
    sandbox.read_catalogs();
    const Rows schema = sandbox.connection().ask(
        "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_stat_statements'");
    if (schema.size() == 0) return std::nullopt;
    const Rows rows = sandbox.connection().ask(
        fmt::format("SELECT queryid, query, calls, total_exec_time, total_plan_time, plans, "
                    "current_setting('pg_stat_statements.track_utility')::bool, dealloc > 0 "
                    "FROM {0}.pg_stat_statements, {0}.pg_stat_statements_info WHERE toplevel "
                    "AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())",
                    schema.text(0, 0)));
    Statements statements;
    for (int row = 0; row < rows.size(); ++row) {
        statements.rows.push_back({rows.text(row, 0), rows.text(row, 1), rows.real(row, 2),
                                   rows.real(row, 3), rows.real(row, 4), rows.real(row, 5)});
        statements.tracks_utility = rows.flag(row, 6);
        statements.has_evicted = rows.flag(row, 7);
    }
    return statements;
}

std::vector<TableSize> table_sizes(Sandbox& sandbox) {
    sandbox.read_catalogs();
    try {
        return read_sizes(sandbox.connection(), true);
    } catch (const ServerError&) {
        // DDL holds a table, or there are too many to measure in time.
        sandbox.rewind();
        sandbox.read_catalogs();
    }
    return table_sizes(sandbox.connection());
}

std::vector<TableSize> table_sizes(Connection& connection) {
    return read_sizes(connection, false);
}

std::optional<Duration> flush_time(Sandbox& sandbox) {
    sandbox.read_catalogs();
    Connection& connection = sandbox.connection();
    const Rows times =
        connection.ask(connection.release() >= 18 ? io_times_query : wal_times_query);
    const Rows standbys = connection.ask(standby_query);
    const bool is_recorded = times.size() == 1 && times.real(0, 0) > 0;
    if ((!is_recorded && setting(sandbox, "fsync") == "on") || standbys.flag(0, 0))
        return std::nullopt;
    // A standby is sent a record once it is flushed here, so the two times add up.
    const double milliseconds = (is_recorded ? times.real(0, 0) : 0) + standbys.real(0, 1);
    return std::min<Duration>(
        std::chrono::round<std::chrono::microseconds>(from_seconds(milliseconds / 1000)),
        std::chrono::seconds(1));
}

std::string setting(Sandbox& sandbox, const std::string& name) {
    return sandbox.connection()
        .ask("SELECT pg_catalog.current_setting($1, true)", {name})
        .text(0, 0);
}

}
