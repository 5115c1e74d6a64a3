#include "pgcontend/server/statistics.hpp"

#include "pgcontend/server/sandbox.hpp"

#include <fmt/core.h>

namespace pgcontend::server {
namespace {

// A table grows between one VACUUM or ANALYZE and the next, so its pages are scaled by its live
// rows. Without either, a page is taken to hold 50 rows.
constexpr const char* sizes_query = R"(
SELECT nspname, c.relname,
       ceil(CASE WHEN c.reltuples > 0 THEN c.relpages * greatest(live / c.reltuples, 1)
                 ELSE greatest(c.relpages, live / 50.0) END + coalesce(t.relpages, 0))::bigint,
       coalesce(i.pages, 0), greatest(c.reltuples::bigint, live),
       CASE WHEN current_setting('track_counts')::bool THEN
           round((pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_tuples_updated(c.oid) +
                  pg_stat_get_tuples_deleted(c.oid)) / greatest(extract(epoch FROM now() - since), 1), 3)
       END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_class t ON t.oid = c.reltoastrelid
LEFT JOIN (SELECT indrelid, sum(relpages) AS pages FROM pg_index JOIN pg_class ON oid = indexrelid
           GROUP BY 1) i ON indrelid = c.oid,
LATERAL pg_stat_get_live_tuples(c.oid) live,
(SELECT coalesce(stats_reset, pg_postmaster_start_time()) AS since FROM pg_stat_database
 WHERE datname = current_database()) reset
WHERE c.relkind IN ('r', 'm') AND c.oid >= 16384 AND c.relpersistence <> 't'
      AND (c.reltuples >= 0 OR live > 0)
ORDER BY 1, 2)";

// Milliseconds for each flush. Where wal_sync_method syncs as it writes, only writes are counted.
constexpr const char* wal_times_query = R"(
SELECT (wal_write_time + wal_sync_time) / nullif(coalesce(nullif(wal_sync, 0), wal_write), 0)
FROM pg_stat_wal WHERE current_setting('track_wal_io_timing')::bool)";
constexpr const char* io_times_query = R"(
SELECT sum(write_time + fsync_time) / nullif(coalesce(nullif(sum(fsyncs), 0), sum(writes)), 0)
FROM pg_stat_io WHERE object = 'wal' AND context = 'normal' AND backend_type = 'client backend'
                      AND current_setting('track_wal_io_timing')::bool)";

// Whether commits wait for a standby whose lag is not shown, and then the lag in milliseconds.
constexpr const char* standby_query = R"(
SELECT waits AND lag IS NULL, CASE WHEN waits THEN 1000 * extract(epoch FROM lag) END
FROM (SELECT current_setting('synchronous_standby_names') <> ''
             AND current_setting('synchronous_commit') NOT IN ('off', 'local') AS waits,
             min(flush_lag) AS lag
      FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum')) standbys)";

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
    return table_sizes(sandbox.connection());
}

std::vector<TableSize> table_sizes(Connection& connection) {
    const Rows rows = connection.ask(sizes_query);
    std::vector<TableSize> sizes;
    for (int row = 0; row < rows.size(); ++row) {
        TableSize& size =
            sizes.emplace_back(TableSize{rows.text(row, 0), rows.text(row, 1), rows.number(row, 2),
                                         rows.number(row, 3), rows.number(row, 4)});
        if (!rows.is_null(row, 5)) size.writes_per_second = rows.real(row, 5);
    }
    return sizes;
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
