#include "pgcontend/server/statistics.hpp"

#include "pgcontend/server/sandbox.hpp"

#include <fmt/core.h>

namespace pgcontend::server {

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

std::string setting(Sandbox& sandbox, const std::string& name) {
    return sandbox.connection()
        .ask("SELECT pg_catalog.current_setting($1, true)", {name})
        .text(0, 0);
}

}
