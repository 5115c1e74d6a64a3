// What PostgreSQL's parser, planner and executor do to locks, buffers, memory and files, as steps.
// A built-in workload calls these in the order in which PostgreSQL runs the functions that they
// name. What is locked comes from the rules in sql/locks.hpp.
#pragma once

#include "pgcontend/sql/locks.hpp"
#include "schema.hpp"

#include <unordered_set>

namespace pgcontend::builtin {

// The part of the transaction's keys that a table holds.
struct KeyRange {
    double low = 0;
    double high = 1;
};

class Statement {
public:
    // Receives the statement.
    Statement(const Settings& settings, const Schema& schema);

    // No condition of the query names this index's column, so index_filtering spares it.
    void mark_unusable(Index index) { unusable_.insert(schema_[index].oid); }

    // Receives a further statement of the same transaction.
    void receive_next();

    // Parse analysis or, for a prepared statement, AcquirePlannerLocks; and then either the reuse
    // of a plan or the planner's opening of every relation, which choose_plan() must follow.
    void begin_query(const std::vector<Table>& tables, bool reuses_plan,
                     LockMode mode = LockMode::access_share);
    // The same, if the planner prunes every partition but those given to plan_partition().
    void begin_pruned_query(Table table, LockMode mode = LockMode::access_share);
    void plan_partition(Table partition);
    // get_actual_variable_range: reads both ends of an index, to cost a merge join.
    void probe_extremes(Table table, Index index);
    // Paths are built and compared once every relation is locked.
    void choose_plan();

    // ExecInitIndexScan. After planning, its request finds the lock in the local table.
    // Each join has its own list of the columns that it passes on, so a wide star grows as a
    // square.
    void pass_through_joins(std::size_t columns, bool reused);
    void open_index_scan(Index index);
    // The same in an inner query, which reuses the memory that the last one freed.
    void reopen_index_scan(Index index);
    void index_lookup(Table table, Index index, KeyRange keys = {});
    // The inner side of a unique join, which is left standing on its row, and so keeps its pins.
    void index_only_lookup(Table table, Index index);
    void seq_scan(Table table);

    // ModifyTable, on the row that the key picks. An update is HOT, and so changes no index.
    void update_row(Table table, Index index);
    void insert_row(Table table);

    // Scans that pause on a row, and so keep its page pinned until unpin() or finish().
    void stand_on_page(Table table, std::uint32_t block);
    void stand_on_row(Table table, Index index);
    void unpin(std::uint32_t count);

    // What a utility statement does to one table, beside locking it.
    void process_table();
    void lock(RelationChoice relation, LockMode mode = LockMode::access_share);
    void lock_type(Oid type, LockMode mode);
    void assign_transaction_id();

    void draw_key() { steps_.emplace_back(step::DrawKey{}); }
    void sleep(Duration time) { steps_.emplace_back(step::Sleep{time}); }

    // ExecutorEnd.
    std::vector<Step> finish();

private:
    void name_tables(const std::vector<Table>& tables, LockMode mode);
    void begin_execution();
    void plan(const sql::Oids& opened, std::uint32_t among);
    void reuse_plan();
    std::size_t chunks_to_plan(Oid table) const;
    void begin_fetch(bool index_only);
    void allocate_chunks(step::Allocate::Context context, std::size_t chunks);
    void descend(Index index, KeyRange keys, bool hold_leaf);
    void read_visibility_map(Table table, bool hold);
    void read(const step::Read& read);
    void compute(step::Compute::Kind kind, double weight);

    const Settings& settings_;
    const Schema& schema_;
    std::vector<Step> steps_;
    sql::Oids named_;
    std::unordered_set<Oid> unusable_;
    std::uint32_t relations_awaiting_paths_ = 0;
    std::uint32_t scans_awaiting_fetch_ = 0;
    std::uint32_t pins_held_ = 0;
    LockMode mode_ = LockMode::access_share; // On the tables of the statement in hand.
    bool awaits_execution_ = false;
    bool has_executor_ = false;
};

}
