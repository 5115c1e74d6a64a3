// pgbench's own scripts that write: tpcb-like, and simple-update, which leaves out the two small
// tables.
#include "recipes.hpp"

namespace pgcontend::builtin {
namespace {

// Names, plans and opens the row of `table` that the key picks. Returns where that row is.
Table open_by_key(Statement& statement, const Settings& settings, const Schema& schema, Table table,
                  LockMode mode) {
    const std::vector<Table> leaves = schema.leaves(table);
    const Table scanned{leaves.front().first, static_cast<std::uint32_t>(leaves.size())};
    statement.receive_next();
    if (reuses_plan(settings, leaves.size() == 1)) {
        statement.begin_query({table}, true, mode);
    } else {
        statement.begin_pruned_query(table, mode);
        if (scanned != table) statement.plan_partition(scanned);
    }
    statement.choose_plan();
    statement.open_index_scan(schema.indexes(scanned).front());
    return scanned;
}

}

Builtin pgbench_write(const Settings& settings, Schema& schema) {
    const auto [accounts, branches] = create_bank(settings, schema);
    const Table tellers = schema.create_table(
        "pgbench_tellers", {std::uint64_t{settings.scale} * 10, 3 * int_bytes, 1});
    schema.add_primary_key(tellers);
    const Table history = schema.create_table("pgbench_history", {1, 6 * int_bytes});

    Statement statement(settings, schema); // BEGIN.
    const auto update = [&](Table table) {
        const Table scanned =
            open_by_key(statement, settings, schema, table, LockMode::row_exclusive);
        statement.update_row(scanned, schema.indexes(scanned).front());
    };
    update(accounts);
    const Table scanned =
        open_by_key(statement, settings, schema, accounts, LockMode::access_share);
    statement.index_lookup(scanned, schema.indexes(scanned).front());
    if (settings.workload == WorkloadKind::tpcb) {
        for (const Table table : {tellers, branches}) {
            statement.draw_key();
            update(table);
        }
    }
    statement.receive_next();
    statement.begin_query({history}, settings.protocol == Protocol::prepared,
                          LockMode::row_exclusive);
    statement.choose_plan();
    statement.insert_row(history);
    statement.receive_next(); // END.

    return {settings.workload == WorkloadKind::tpcb ? "tpcb" : "simple_update",
            query_details(settings, partitioning(settings)), statement.finish(), accounts};
}

}
