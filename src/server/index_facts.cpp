// Advice drops an index on the strength of these facts, so every doubt withholds the definition.
// The query of pg_locks in docs/capture.md applies the same rules.
#include "pgcontend/server/index_facts.hpp"

#include "pgcontend/server/catalog.hpp"

#include <algorithm>

namespace pgcontend::server {
namespace {

// A crash or a reset wipes the counts, after which every index looks unused. So they must be this
// old, or have seen the table's rows arrive.
constexpr Duration long_enough = std::chrono::days(7);

// This session's own scans are counted too, whether or not it has reported them yet. A standby's
// counts say nothing of the primary, which is where the index would be dropped. An expression's
// index gives the planner statistics, and so can matter without ever being scanned.
constexpr const char* facts_query = R"(
WITH RECURSIVE foreign_key(rel, name) AS (
    SELECT conrelid, attname FROM pg_constraint
    JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey) WHERE contype = 'f'
  UNION SELECT inhrelid, name FROM foreign_key JOIN pg_inherits ON inhparent = rel
)
SELECT c.oid, f.rel IS NOT NULL,
       CASE WHEN current_setting('track_counts')::bool
            THEN pg_stat_get_numscans(c.oid) + pg_stat_get_xact_numscans(c.oid) END,
       indisvalid AND NOT (indisreplident OR indisclustered OR pg_is_in_recovery())
       AND reltablespace = 0 AND relpersistence <> 't'
       AND indexprs IS NULL AND strpos(concat(indpred), '{CONST ') = 0
       AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attstattarget >= 0)
       AND obj_description(c.oid, 'pg_class') IS NULL,
       (SELECT relkind = 'p' OR pg_stat_get_tuples_inserted(oid) - pg_stat_get_tuples_deleted(oid)
                                >= 0.9 * reltuples FROM pg_class WHERE oid = indrelid)
FROM pg_index JOIN pg_class c ON c.oid = indexrelid
LEFT JOIN pg_attribute a ON attrelid = indrelid AND attnum = indkey[0]
LEFT JOIN foreign_key f ON (f.rel, f.name) = (indrelid, a.attname)
WHERE c.oid = ANY ($1::oid[]))";

// A name may hold " USING " too, so the text before it is spelled out and measured.
constexpr const char* definitions_query = R"(
SELECT c.oid, CASE WHEN starts_with(whole, head) THEN substr(whole, length(head) + 1) END
FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_class t ON t.oid = indrelid
JOIN pg_namespace n ON n.oid = t.relnamespace, pg_get_indexdef(c.oid) whole,
     format('CREATE INDEX %I ON %s%I.%I USING ', c.relname,
            CASE c.relkind WHEN 'I' THEN 'ONLY ' END, nspname, t.relname) head
WHERE c.oid = ANY ($1::oid[]))";

// stats_reset is null until the first reset, and again after a crash has discarded the statistics.
// They are then at least as old as any vacuum that they record, or any session of the database.
constexpr const char* age_query = R"(
SELECT extract(epoch FROM clock_timestamp() - coalesce(stats_reset, least(
    (SELECT min(backend_start) FROM pg_stat_activity WHERE datid = d.datid),
    (SELECT min(least(pg_stat_get_last_vacuum_time(oid), pg_stat_get_last_autovacuum_time(oid),
                      pg_stat_get_last_analyze_time(oid), pg_stat_get_last_autoanalyze_time(oid)))
     FROM pg_class WHERE relkind = 'r' AND NOT relisshared))))
FROM pg_stat_database d WHERE datname = current_database())";

// Each index that is attached to no other, followed by its members at every level.
using Trees = std::map<Oid, std::vector<Oid>>;

Trees trees_of(const Catalog& catalog) {
    Trees trees;
    for (const Relation& index : catalog)
        if (index.is_index())
            trees[index.part_of != 0 ? index.part_of : index.oid].push_back(index.oid);
    return trees;
}

// Returns the indexes that nothing needs, and that their definitions would rebuild.
std::set<Oid> read_facts(Connection& connection, Catalog& catalog, const std::set<Oid>& scanned) {
    std::vector<Oid> indexes;
    for (const Relation& index : catalog)
        if (index.is_index()) indexes.push_back(index.oid);
    const bool is_old = statistics_age(connection) >= long_enough;
    std::set<Oid> spare;
    ask_about(connection, facts_query, indexes, [&](const Rows& rows, int row) {
        catalog.update(rows.oid(row, 0), [&](Relation& index) {
            index.supports_foreign_key = rows.flag(row, 1);
            if (!rows.is_null(row, 2)) index.scans = rows.number(row, 2);
            if (rows.flag(row, 3) && (is_old || rows.flag(row, 4)) && index.is_idle() &&
                !scanned.contains(index.oid))
                spare.insert(index.oid);
        });
    });
    return spare;
}

void sum_over(const std::vector<Oid>& tree, Oid root, Catalog& catalog) {
    for (const Oid oid : tree) {
        if (oid == root) continue;
        const Relation& member = catalog.relation(oid);
        catalog.update(root, [&](Relation& whole) {
            whole.supports_foreign_key |= member.supports_foreign_key;
            whole.scans = whole.scans && member.scans ? std::optional(*whole.scans + *member.scans)
                                                      : std::nullopt;
        });
        // A partitioned member has no count of its own.
        if (!member.has_file()) catalog.update(oid, [](Relation& index) { index.scans.reset(); });
    }
}

// One definition must rebuild a whole tree, yet an attached index may differ in order or options.
void read_definitions(Connection& connection, const Trees& trees, Catalog& catalog) {
    std::vector<Oid> indexes;
    for (const auto& [root, tree] : trees)
        indexes.insert(indexes.end(), tree.begin(), tree.end());
    std::map<Oid, std::string> definitions;
    ask_about(connection, definitions_query, indexes, [&](const Rows& rows, int row) {
        definitions[rows.oid(row, 0)] = rows.text(row, 1);
    });
    for (const auto& [root, tree] : trees) {
        const std::string& definition = definitions[root];
        if (std::ranges::all_of(tree, [&](Oid oid) { return definitions[oid] == definition; }))
            catalog.update(root, [&](Relation& index) { index.definition = definition; });
    }
}

}

std::set<Oid> add_index_facts(Connection& connection, Catalog& catalog,
                              const std::set<Oid>& scanned) {
    std::set<Oid> spare = read_facts(connection, catalog, scanned);
    for (const auto& [root, tree] : trees_of(catalog))
        sum_over(tree, root, catalog);
    return spare;
}

void add_definitions(Connection& connection, Catalog& catalog, const std::set<Oid>& spare) {
    Trees trees = trees_of(catalog);
    // A foreign table has no index, and without one to attach the rebuilt whole stays invalid.
    std::erase_if(trees, [&](const auto& tree) {
        return tree.second.size() !=
                   catalog.with_partitions(catalog.relation(tree.first).parent).size() ||
               !std::ranges::all_of(tree.second, [&](Oid oid) { return spare.contains(oid); });
    });
    read_definitions(connection, trees, catalog);
}

Duration statistics_age(Connection& connection) {
    return from_seconds(std::max(connection.ask(age_query).real(0, 0), 0.0));
}

}
