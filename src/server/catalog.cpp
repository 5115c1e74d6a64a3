#include "pgcontend/server/catalog.hpp"

#include "pgcontend/server/interrupts.hpp"

#include <fmt/format.h>

namespace pgcontend::server {
namespace {

// pg_partition_tree() would lock every partition.
constexpr const char* relatives_query = R"(
WITH RECURSIVE up(oid) AS (
    SELECT coalesce(i.indrelid, o) FROM unnest($1::oid[]) o
    LEFT JOIN pg_index i ON i.indexrelid = o
  UNION SELECT inhparent FROM pg_inherits JOIN up ON inhrelid = up.oid
), down(oid) AS (
    SELECT oid FROM up UNION SELECT inhrelid FROM pg_inherits JOIN down ON inhparent = down.oid
), tables(oid) AS (
    SELECT oid FROM down UNION SELECT reltoastrelid FROM pg_class JOIN down USING (oid)
)
SELECT oid FROM tables WHERE oid <> 0
UNION SELECT indexrelid FROM pg_index JOIN tables ON indrelid = tables.oid)";

// The two gaps are for the size of a relation that has no statistics, and for a partition key.
// Finding either locks the relation.
constexpr const char* entries_query = R"(
SELECT c.oid, nspname, relname, relkind,
       coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = c.oid),
                (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND relispartition)),
       CASE WHEN reltuples > 0 THEN greatest(relpages, 0)
            ELSE {} END,
       relisshared,
       CASE WHEN relkind IN ('i', 'I') AND relispartition THEN pg_partition_root(c.oid)::oid END,
       (SELECT indisunique OR indisexclusion FROM pg_index WHERE indexrelid = c.oid),
       CASE relkind WHEN 'p' THEN {} END,
       CASE WHEN relkind <> 'r' THEN 0 WHEN reltuples > 0 THEN reltuples::int8
            ELSE pg_stat_get_live_tuples(c.oid) END
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ANY ($1::oid[]))";

constexpr std::size_t batch_size = 1000;

std::string array_of(std::span<const Oid> oids) {
    return fmt::format("{{{}}}", fmt::join(oids, ","));
}

std::vector<Relation> with_relatives(Connection& connection, std::span<const Oid> unknown,
                                     const std::string& query) {
    // The catalogs' statistics are often stale after many partitions are made.
    connection.run("SET LOCAL enable_nestloop = off");
    const Rows relatives = connection.ask(relatives_query, {array_of(unknown)});
    connection.run("SET LOCAL enable_nestloop = on");
    std::vector<Oid> oids;
    for (int row = 0; row < relatives.size(); ++row)
        oids.push_back(relatives.oid(row, 0));

    std::vector<Relation> added;
    ask_about(connection, query.c_str(), oids, [&](const Rows& rows, int row) {
        Relation& relation = added.emplace_back(
            server_relation(rows.oid(row, 0), rows.text(row, 1), rows.text(row, 2)));
        relation.kind = static_cast<RelationKind>(rows.text(row, 3).at(0));
        relation.parent = rows.oid(row, 4);
        relation.pages = static_cast<std::uint32_t>(rows.number(row, 5));
        relation.shared = rows.flag(row, 6);
        relation.part_of = rows.oid(row, 7);
        relation.unique = rows.flag(row, 8);
        relation.partition_key = rows.text(row, 9);
        relation.rows = rows.number(row, 10);
    });
    return added;
}

}

void ask_about(Connection& connection, const char* query, std::span<const Oid> oids,
               const std::function<void(const Rows&, int)>& use) {
    for (std::size_t first = 0; first < oids.size(); first += batch_size) {
        check_for_interrupts();
        const auto batch = oids.subspan(first, std::min(batch_size, oids.size() - first));
        const Rows rows = connection.ask(query, {array_of(batch)});
        for (int row = 0; row < rows.size(); ++row)
            use(rows, row);
    }
}

void extend_catalog(Sandbox& sandbox, Catalog& catalog, const Execution& execution) {
    std::vector<Oid> unknown;
    for (const Effect& effect : execution)
        for (const HeldLock& lock : effect.taken)
            if (lock.type == LockTagType::relation && catalog.find(lock.oid) == nullptr)
                unknown.push_back(lock.oid);
    if (unknown.empty()) return;

    Connection& connection = sandbox.connection();
    sandbox.read_catalogs();
    std::vector<Relation> added = with_relatives(
        connection, unknown,
        fmt::format(entries_query, "pg_relation_size(c.oid) / current_setting('block_size')::int",
                    R"(regexp_replace(pg_get_partkeydef(c.oid), '^\w+', ''))"));
    sandbox.rewind();
    // Those that the script itself made are gone, and so have no name.
    for (const Oid oid : unknown)
        added.push_back(server_relation(oid));
    for (Relation& relation : added)
        if (catalog.find(relation.oid) == nullptr) catalog.add(std::move(relation));
}

void describe_without_locking(Connection& connection, Catalog& catalog,
                              const std::vector<Oid>& oids) {
    if (oids.empty()) return;
    for (Relation& relation : with_relatives(
             connection, oids, fmt::format(entries_query, "greatest(relpages, 0)", "''")))
        if (catalog.find(relation.oid) == nullptr) catalog.add(std::move(relation));
}

}
