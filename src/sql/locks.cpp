#include "pgcontend/sql/locks.hpp"

#include <algorithm>
#include <unordered_set>

namespace pgcontend::sql {
namespace {

void append(Oids& to, const Oids& more) {
    to.insert(to.end(), more.begin(), more.end());
}

// expand_partitioned_rtentry, for each table in turn: the rest of the query's range table.
Oids range_table_of(const Catalog& catalog, const Oids& named) {
    Oids tables = named;
    const auto expand = [&](const auto& self, Oid table) -> void {
        for (const Oid partition : catalog.partitions_of(table)) {
            tables.push_back(partition);
            self(self, partition);
        }
    };
    for (const Oid table : named)
        expand(expand, table);
    return tables;
}

// Returns it, or zero if there is none.
Oid lock_default_partition(const Catalog& catalog, Oid parent, DdlLocks& locks) {
    for (const Oid oid : catalog.partitions_of(parent))
        if (const Relation* const partition = catalog.find(oid);
            partition != nullptr && partition->is_default_partition && locks.lock(oid))
            return oid;
    return 0;
}

// findDependentObjects locks all that depends on a table, and then searches each of those, newest
// first. Adds the tables that it finds to `doomed`, each after its partitions.
void find_dependents(const Catalog& catalog, Oid root, DdlLocks& locks,
                     std::unordered_set<Oid>& found, Oids& doomed) {
    for (Oids unfinished{root}; !unfinished.empty();) {
        const Oid table = unfinished.back();
        if (!found.insert(table).second) {
            locks.lock_type(array_type_of(table));
            doomed.push_back(table);
            unfinished.pop_back();
            continue;
        }
        locks.lock_type(row_type_of(table));
        for (const Oid partition : catalog.partitions_of(table))
            if (locks.lock(partition) && !found.contains(partition))
                unfinished.push_back(partition);
        for (const Oid index : catalog.indexes_of(table))
            locks.lock(index);
    }
}

}

Oids opened_by_planner(const Catalog& catalog, const Oids& named, unsigned release) {
    Oids opened;
    for (const Oid table : range_table_of(catalog, named)) {
        if (release < 16 && catalog.relation(table).kind == RelationKind::partitioned_table)
            opened.push_back(table);
        else
            append(opened, opened_by_planner_only(catalog, table));
    }
    return opened;
}

Oids opened_by_planner_only(const Catalog& catalog, Oid table) {
    Oids opened{table};
    append(opened, catalog.indexes_of(table));
    return opened;
}

Oids locked_by_generic_plan(const Catalog& catalog, const Oids& named) {
    return range_table_of(catalog, named);
}

Oids opened_by_write(const Catalog& catalog, Oid table) {
    return catalog.relation(table).has_file() ? catalog.indexes_of(table) : Oids{};
}

Oids locked_by_lock_table(const Catalog& catalog, Oid table, bool only) {
    return only ? Oids{table} : catalog.with_partitions(table);
}

Oids locked_by_pg_dump(const Catalog& catalog) {
    Oids tables, sequences;
    for (const Relation& relation : catalog) {
        if (relation.oid < first_user_oid) continue;
        if (relation.is_table()) tables.push_back(relation.oid);
        if (relation.kind == RelationKind::sequence) sequences.push_back(relation.oid);
    }
    std::ranges::sort(tables);
    std::ranges::sort(sequences);

    Oids locked;
    std::unordered_set<Oid> held;
    for (const Oid table : tables)
        for (const Oid member : locked_by_lock_table(catalog, table, held.contains(table)))
            if (held.insert(member).second) locked.push_back(member);
    append(locked, sequences);
    return locked;
}

// RangeVarCallbackForDropRelation takes the parent first, as queries do, lest they deadlock.
bool lock_to_drop(const Catalog& catalog, Oid table, DdlLocks& locks) {
    const Oid parent = catalog.relation(table).parent;
    if (parent != 0 && !locks.lock(parent)) return false;
    if (locks.lock(table)) return true;
    if (parent != 0) locks.unlock(parent);
    return false;
}

void drop_tables(const Catalog& catalog, const Oids& tables, DdlLocks& locks) {
    std::unordered_set<Oid> found;
    Oids doomed;
    for (const Oid table : tables) {
        locks.lock(table);
        if (!found.contains(table)) find_dependents(catalog, table, locks, found, doomed);
    }
    for (const Oid table : doomed) {
        for (const Oid index : catalog.indexes_of(table)) { // index_drop
            locks.lock(table);
            locks.lock(index);
            locks.dropped(index);
        }
        // heap_drop_with_catalog. The default partition inherits the keys of a dropped one.
        if (const Oid parent = catalog.relation(table).parent; !found.contains(parent))
            lock_default_partition(catalog, parent, locks);
        locks.lock(table);
        locks.dropped(table);
    }
}

// The default partition is searched, at every level, for rows that now belong to the new one.
void add_partition(const Catalog& catalog, Oid parent, DdlLocks& locks,
                   const std::function<void()>& check_bound) {
    Oids searched{lock_default_partition(catalog, parent, locks)};
    check_bound();
    for (std::size_t next = 0; next < searched.size(); ++next)
        for (const Oid partition : catalog.partitions_of(searched[next]))
            if (locks.lock(partition)) searched.push_back(partition);
}

}
