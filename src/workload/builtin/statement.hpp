// What PostgreSQL's parser, planner and executor do to locks, buffers, memory and files, as steps.
// A built-in workload calls these in the order in which PostgreSQL runs the functions that they
// name.
#pragma once

#include "catalog.hpp"

namespace pgcontend::builtin {

// The part of the transaction's keys that a table holds.
struct KeyRange {
    double low = 0;
    double high = 1;
};

class Statement {
public:
    // Receives the statement.
    explicit Statement(const Settings& settings);

    // Parse analysis or, for a prepared statement, AcquirePlannerLocks: each table in the query.
    void name_table(const Table& table);

    // get_relation_info, for a table that the query names: all its indexes, useful or not,
    // unless index_filtering is on.
    void plan_table(const Table& table);
    // expand_partitioned_rtentry, for a partition that survives pruning.
    void plan_partition(const Table& partition);
    // get_actual_variable_range: reads both ends of an index, to cost a merge join.
    void probe_extremes(const Table& table, const Index& index);
    // Paths are built and compared once every relation is locked.
    void choose_plan();

    // AcquireExecutorLocks, in place of planning: the named tables again, then all their
    // partitions, since no parameter has pruned any yet.
    void reuse_plan();

    // ExecInitIndexScan. After planning, its request finds the lock in the local table.
    void open_index_scan(const Index& index);
    // The same in an inner query, which reuses the memory that the last one freed.
    void reopen_index_scan(const Index& index);
    void index_lookup(const Table& table, const Index& index, KeyRange keys = {});
    // The inner side of a unique join, which is left standing on its row, and so keeps its pins.
    void index_only_lookup(const Table& table, const Index& index);
    void seq_scan(const Table& table);

    // Scans that pause on a row, and so keep its page pinned until unpin() or finish().
    void stand_on_page(const Table& table, std::uint32_t block);
    void stand_on_row(const Table& table, const Index& index);
    void unpin(std::uint32_t count);

    // What a utility statement does to one table, beside locking it.
    void process_table();
    void lock(RelationChoice relation, LockMode mode = LockMode::access_share);
    void lock_object(Oid catalog, Oid object, LockMode mode);
    void assign_transaction_id();

    void draw_key() { steps_.emplace_back(step::DrawKey{}); }
    void sleep(Duration time) { steps_.emplace_back(step::Sleep{time}); }

    // ExecutorEnd.
    std::vector<Step> finish();

private:
    void consider_relation();
    void find_size(const Table& table, RelationChoice relation);
    void begin_fetch(bool index_only);
    void allocate_chunks(step::Allocate::Context context, std::size_t chunks);
    void descend(const Index& index, KeyRange keys, bool hold_leaf);
    void read_visibility_map(const Table& table, bool hold);
    void read(const step::Read& read);
    void compute(step::Compute::Kind kind, double weight);

    const Settings& settings_;
    std::vector<Step> steps_;
    std::vector<const Table*> named_;
    std::uint32_t relations_awaiting_paths_ = 0;
    std::uint32_t scans_awaiting_fetch_ = 0;
    std::uint32_t pins_held_ = 0;
    bool has_executor_ = false;
};

}
