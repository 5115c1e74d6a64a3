// Workloads that strain a backend's record of its own pins, after the discussion of Andres Freund's
// patch of 2014: Robert Haas proposed the cursors, and Tom Lane the nested queries.
#include "recipes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::builtin {
namespace {

constexpr std::uint32_t integers_per_page = 226;
constexpr std::uint64_t max_inner_queries = 100'000;

Bank create_plain_bank(const Settings& settings, Schema& schema) {
    if (settings.partitions > 0)
        settings.refuse("partitions", "this workload has no partitioned table; remove it");
    return create_bank(settings, schema);
}

// None of these statements has a parameter, so a prepared one is never planned again.
void prepare(Statement& statement, const Settings& settings, const std::vector<Table>& tables) {
    statement.begin_query(tables, settings.protocol == Protocol::prepared);
    statement.choose_plan();
}

}

Builtin cursors(const Settings& settings, Schema& schema) {
    const Table accounts = create_plain_bank(settings, schema).accounts;
    const Table ledger = schema.create_table(
        "ledger", {std::uint64_t{settings.cursors} * integers_per_page, int_bytes});

    Statement statement(settings, schema);
    statement.mark_unusable(schema.indexes(accounts).front());
    // DECLARE is planned under any protocol, and FETCH leaves the scan standing on its row.
    for (std::uint32_t page = 0; page < settings.cursors; ++page) {
        statement.begin_query({ledger}, false);
        statement.choose_plan();
        statement.stand_on_page(ledger, page);
    }
    prepare(statement, settings, {accounts});
    statement.seq_scan(accounts);

    const auto size = counted(settings.cursors, "cursor", "cursors");
    return {"cursors", query_details(settings, size), statement.finish(), accounts};
}

Builtin nested(const Settings& settings, Schema& schema) {
    if (std::uint64_t{settings.loops} * settings.nesting > max_inner_queries)
        settings.refuse("loops", fmt::format("with nesting = {}, a transaction would run more than "
                                             "{} queries; use fewer",
                                             settings.nesting, max_inner_queries));
    const Table accounts = create_plain_bank(settings, schema).accounts;
    const Index primary_key = schema.indexes(accounts).front();
    const Table orders = schema.create_table("orders", {settings.loops, int_bytes});

    Statement statement(settings, schema);
    prepare(statement, settings, {orders, accounts});
    statement.open_index_scan(primary_key);
    for (std::uint32_t row = 0; row < settings.loops; ++row) {
        if (row % integers_per_page == 0) {
            if (row > 0) statement.unpin(1);
            statement.stand_on_page(orders, row / integers_per_page);
        }
        if (row > 0) statement.draw_key();
        statement.stand_on_row(accounts, primary_key);

        // Each call of the function finds the same account while its caller still stands on it.
        // PL/pgSQL keeps the plan, so the locks are only requested again.
        for (std::uint32_t depth = 0; depth < settings.nesting; ++depth) {
            statement.lock(accounts);
            statement.reopen_index_scan(primary_key);
            statement.stand_on_row(accounts, primary_key);
        }
        statement.unpin(settings.nesting + 1);
    }

    const auto size =
        fmt::format("{}, {} deep", counted(settings.loops, "loop", "loops"), settings.nesting);
    return {"nested", query_details(settings, size), statement.finish(), accounts};
}

}
