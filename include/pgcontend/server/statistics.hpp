// What a server says of itself and its traffic.
#pragma once

#include "pgcontend/workload/workload.hpp"
#include <optional>
#include <string>
#include <vector>

namespace pgcontend::server {

class Connection;
class Sandbox;

// A row of pg_stat_statements.
struct StatementRow {
    std::string queryid;
    std::string query;
    double calls = 0;
    double exec_ms = 0; // Of all its calls, like the next two.
    double plan_ms = 0;
    double plans = 0; // Zero unless planning is tracked.
};

// The top-level rows of one database.
struct Statements {
    std::vector<StatementRow> rows;
    bool has_times = true;
    bool tracks_utility = false; // False if that is not known.
    bool has_evicted = false;
};

// Nothing if this database lacks the extension.
std::optional<Statements> pg_stat_statements(Sandbox& sandbox);

// Every table of the users, by the planner's statistics. One that has outgrown them or has none is
// measured, which locks it for a moment. Write rates are averages since the statistics were reset.
std::vector<TableSize> table_sizes(Sandbox& sandbox);
// The same, in a transaction whose search_path is pg_catalog. It locks no table, so it sizes such a
// one by its count of live rows, or else leaves it out.
std::vector<TableSize> table_sizes(Connection& connection);

// The mean time of a flush of WAL, with the wait for a synchronous standby. Nothing unless the
// server records it (track_wal_io_timing), or has fsync off.
std::optional<Duration> flush_time(Sandbox& sandbox);

// Empty if the release has no such setting.
std::string setting(Sandbox& sandbox, const std::string& name);

}
