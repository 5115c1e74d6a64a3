#include "statements.hpp"

#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/token.hpp"

#include <fmt/core.h>

namespace pgcontend::advising {
namespace {

using sql::quote_identifier;

std::string qualified(const Relation& relation) {
    return quote_identifier(relation.nspname) + '.' + quote_identifier(relation.relname);
}

// For DDL that has no CONCURRENTLY: it gives up before the queue behind it becomes an outage.
std::string with_lock_timeout(const std::string& ddl) {
    return fmt::format("BEGIN; SET LOCAL lock_timeout = '1s'; {}; COMMIT;", ddl);
}

// Builds an index as PostgreSQL's manual does a partitioned one: the parent's alone, then each
// partition's concurrently, to be attached. Returns the part of `whole` that it built on `table`,
// or null if the catalog lacks that or a name.
const Relation* rebuild(const Catalog& catalog, const Relation& whole, const Relation& table,
                        std::vector<std::string>& statements) {
    const Relation* index = nullptr;
    for (const Oid oid : catalog.indexes_of(table.oid))
        if (oid == whole.oid || catalog.relation(oid).part_of == whole.oid)
            index = &catalog.relation(oid);
    if (index == nullptr || !table.has_server_name() || !index->has_server_name()) return nullptr;

    const bool is_partitioned = index->kind == RelationKind::partitioned_index;
    const std::string create =
        fmt::format("CREATE INDEX {}{} ON {}{} USING {}", is_partitioned ? "" : "CONCURRENTLY ",
                    quote_identifier(index->relname), is_partitioned ? "ONLY " : "",
                    qualified(table), whole.definition);
    statements.push_back(is_partitioned ? with_lock_timeout(create) : create + ';');
    if (!is_partitioned) return index;

    for (const Oid partition : catalog.partitions_of(table.oid)) {
        const Relation* const part =
            rebuild(catalog, whole, catalog.relation(partition), statements);
        if (part == nullptr) return nullptr;
        statements.push_back(with_lock_timeout(fmt::format("ALTER INDEX {} ATTACH PARTITION {}",
                                                           qualified(*index), qualified(*part))));
    }
    return index;
}

}

std::string alter_system(const NamedValue& setting) {
    const char* quote = std::holds_alternative<std::string>(setting.value) ? "'" : "";
    return fmt::format("ALTER SYSTEM SET {0} = {1}{2}{1};", setting.key, quote,
                       to_text(setting.value));
}

void use_parameters(std::vector<std::string>& statements, std::vector<std::string>& undo,
                    std::vector<std::string>& steps) {
    constexpr std::string_view start = "ALTER SYSTEM SET ";
    const auto alters_system = [&](const std::string& sql) { return sql.starts_with(start); };
    for (const std::string& sql : statements)
        if (alters_system(sql))
            steps.push_back(fmt::format("in the instance's parameter group, flags or server "
                                        "parameters, set {}, and restart",
                                        sql.substr(start.size(), sql.size() - start.size() - 1)));
    std::erase_if(statements, alters_system);
    std::erase_if(undo, alters_system);
}

std::optional<Reversible> drop_index(const Catalog& catalog, const Relation& index) {
    std::vector<std::string> undo;
    if (!index.is_idle() || index.definition.empty() || index.part_of != 0 ||
        rebuild(catalog, index, catalog.table_of(index), undo) == nullptr)
        return std::nullopt;
    return Reversible{{index.kind == RelationKind::partitioned_index
                           ? with_lock_timeout("DROP INDEX " + qualified(index))
                           : fmt::format("DROP INDEX CONCURRENTLY {};", qualified(index))},
                      std::move(undo)};
}

// pg_partition_tree() would lock every partition, and pg_partition_root() locks none.
const char* const unused_indexes_query =
    "SELECT coalesce(pg_partition_root(indexrelid), indexrelid::regclass) AS never_scanned, "
    "pg_stat_get_db_stat_reset_time((SELECT oid FROM pg_database WHERE datname = "
    "current_database())) AS since FROM pg_index i "
    "WHERE indexrelid >= 16384 AND current_setting('track_counts')::bool GROUP BY 1 "
    "HAVING sum(pg_stat_get_numscans(indexrelid)) = 0 AND NOT bool_or(indisunique OR "
    "indisexclusion OR indisreplident OR indexprs IS NOT NULL OR EXISTS (SELECT FROM pg_constraint "
    "WHERE contype = 'f' "
    "AND conrelid = i.indrelid AND i.indkey[0] = ANY (conkey))) ORDER BY 1;";

}
