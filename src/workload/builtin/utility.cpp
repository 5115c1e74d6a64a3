// Statements that lock tables and read none.
#include "recipes.hpp"

#include <fmt/format.h>

namespace pgcontend::builtin {
namespace {

constexpr std::uint64_t max_dropped_relations = 10'000'000;

std::vector<Table> create_bare_tables(const Settings& settings, Catalog& catalog) {
    std::vector<Table> tables;
    for (std::uint32_t i = 1; i <= settings.tables; ++i)
        tables.push_back(catalog.create_table(fmt::format("t{}", i), {}));
    return tables;
}

Table any_of(const std::vector<Table>& tables) {
    Table any = tables.front();
    any.relation.count = static_cast<std::uint32_t>(tables.size());
    return any;
}

}

Builtin dump(const Settings& settings, Catalog& catalog) {
    const auto tables = create_bare_tables(settings, catalog);
    Statement statement(settings);
    for (const auto& table : tables) {
        statement.lock(table.relation);
        statement.process_table();
    }
    return {"dump", counted(settings.tables, "table", "tables"), statement.finish(),
            any_of(tables)};
}

Builtin drop(const Settings& settings, Catalog& catalog) {
    constexpr auto mode = LockMode::access_exclusive;
    if (std::uint64_t{settings.tables} * (settings.indexes + 1) > max_dropped_relations)
        settings.refuse("indexes", fmt::format("with tables = {}, there would be more than {} "
                                               "relations; use fewer",
                                               settings.tables, max_dropped_relations));
    auto tables = create_bare_tables(settings, catalog);
    for (auto& table : tables)
        for (std::uint32_t i = 1; i <= settings.indexes; ++i)
            catalog.create_index(table, fmt::format("c{}", i));

    // The first AccessExclusiveLock needs the id, to be logged for standbys.
    Statement statement(settings);
    statement.assign_transaction_id();
    for (const auto& table : tables) // RemoveRelations
        statement.lock(table.relation, mode);
    for (const auto& table : tables) { // findDependentObjects
        statement.lock(table.relation, mode);
        statement.lock_object(Catalog::pg_type, catalog.row_type(table), mode);
        for (const auto& index : table.indexes)
            statement.lock(index.relation, mode);
        statement.lock_object(Catalog::pg_type, catalog.array_type(table), mode);
    }
    for (const auto& table : tables) {
        for (const auto& index : table.indexes) { // index_drop
            statement.lock(table.relation, mode);
            statement.lock(index.relation, mode);
            statement.process_table();
        }
        statement.lock(table.relation, mode); // heap_drop_with_catalog
        statement.process_table();
    }

    auto size = counted(settings.tables, "table", "tables");
    if (settings.indexes > 0) size += " of " + counted(settings.indexes, "index", "indexes");
    return {"drop", size, statement.finish(), any_of(tables)};
}

// As ALTER TABLE does, takes the table and then each of its partitions.
Transaction ddl(const Settings& settings, const Table& table) {
    Statement statement(settings);
    statement.assign_transaction_id();
    statement.lock(table.relation, settings.ddl_mode);
    for (const auto& partition : table.partitions)
        statement.lock(partition.relation, settings.ddl_mode);
    if (settings.ddl_hold > Duration::zero()) statement.sleep(settings.ddl_hold);
    return {"ddl", statement.finish()};
}

}
