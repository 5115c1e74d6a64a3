// Which relations a statement locks, and in what order, for when there is no server to ask.
// tests/sql/locks_test.cpp holds each rule to real servers.
//
// A catalog has no partition bounds, so OIDs stand in for them where the planner goes by bounds.
#pragma once

#include "pgcontend/catalog/catalog.hpp"
#include "pgcontend/config/lock_mode.hpp"

#include <functional>

namespace pgcontend::sql {

using Oids = std::vector<Oid>;

// A query locks the tables that it names, as it is parsed. Then it is planned or reuses a plan, and
// last the executor locks the indexes that the plan scans.

// The planner opens each named table with all its indexes, useful or not, and then does the same
// for the partitions, depth first. It skips those that it has pruned.
Oids opened_by_planner(const Catalog& catalog, const Oids& named, unsigned release);
// The same for FROM ONLY `table`.
Oids opened_by_planner_only(const Catalog& catalog, Oid table);

// AcquireExecutorLocks: the named tables again, and then all their partitions, since no parameter
// has pruned any yet.
Oids locked_by_generic_plan(const Catalog& catalog, const Oids& named);

// ExecOpenIndices: what a write locks in RowExclusive mode, until its statement ends.
Oids opened_by_write(const Catalog& catalog, Oid table);

// LOCK TABLE, and an ALTER TABLE that recurses: the table, and its partitions a level at a time.
Oids locked_by_lock_table(const Catalog& catalog, Oid table, bool only = false);

// pg_dump runs LOCK TABLE on each of the users' tables, and later reads the sequences.
Oids locked_by_pg_dump(const Catalog& catalog);

// What DDL locks depends on what it finds after each wait, so its rules ask as they go. Every lock
// is AccessExclusive.
class DdlLocks {
public:
    virtual ~DdlLocks() = default;

    // False, and nothing is held, if this transaction does not see the relation, before or after
    // the wait. The catalog may change during the wait.
    virtual bool lock(Oid relation) = 0;
    virtual void unlock(Oid relation) = 0;
    virtual void lock_type(Oid type) = 0;
    // The statement is done with a relation that it drops.
    virtual void dropped(Oid relation) = 0;
};

// DROP TABLE calls this for each name, and then drop_tables(). False if the table has gone.
bool lock_to_drop(const Catalog& catalog, Oid table, DdlLocks& locks);
void drop_tables(const Catalog& catalog, const Oids& tables, DdlLocks& locks);

// CREATE TABLE ... PARTITION OF, once the parent is locked. `check_bound` may throw.
void add_partition(const Catalog& catalog, Oid parent, DdlLocks& locks,
                   const std::function<void()>& check_bound);

}
