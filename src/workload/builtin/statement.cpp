#include "statement.hpp"

#include "pgcontend/workload/allocation_sizes.hpp"

#include <algorithm>
#include <utility>

namespace pgcontend::builtin {
namespace {

using namespace allocation_sizes;
using Kind = step::Compute::Kind;
using Context = step::Allocate::Context;
using Written = step::Allocate::Written;

// Microseconds on the machine of tests/data/transaction-costs.csv; only their ratios matter.
// docs/workloads.md derives them.
constexpr double statement_weight = 14;
constexpr double planning_weight = 4;  // For each table or index considered.
constexpr double execution_weight = 2; // For each table or index scanned.

// The part of planning that falls between one lock and the next. An estimate.
constexpr double opening_share = 0.5;

constexpr std::uint32_t index_tuples_bytes = 2 * page_bytes; // An index-only scan's workspace.

std::size_t chunks_to_plan(const Table& table) {
    return chunks_to_plan_table + chunks_to_plan_index * table.indexes.size();
}

// The planner considers every set of up to join_collapse_limit tables at a time.
std::size_t chunks_to_order_joins(std::size_t tables) {
    constexpr std::size_t join_collapse_limit = 8;
    if (tables < 2) return 0;
    const std::size_t at_once = std::min(tables, join_collapse_limit);
    return (std::size_t{chunks_to_plan_join} << at_once) * tables / at_once;
}

}

Statement::Statement(const Settings& settings) : settings_(settings) {
    compute(Kind::statement, statement_weight);
}

void Statement::name_table(const Table& table) {
    lock(table.relation);
    named_.push_back(&table);
}

void Statement::plan_table(const Table& table) {
    allocate_chunks(Context::planner, chunks_to_plan(table));
    find_size(table, table.relation);
    consider_relation();
    if (!table.partitions.empty() && settings_.release < 16) return;
    for (const auto& index : table.indexes) {
        if (settings_.index_filtering && !index.usable) continue;
        lock(index.relation);
        find_size(table, index.relation);
        consider_relation();
    }
}

void Statement::plan_partition(const Table& partition) {
    lock(partition.relation);
    plan_table(partition);
}

void Statement::probe_extremes(const Table& table, const Index& index) {
    for (const bool highest : {true, false}) {
        for (const auto& level : index.tree.levels())
            read({.relation = index.relation,
                  .first_block = level.first_block + (highest ? level.blocks - 1 : 0)});
        read_visibility_map(table, false);
    }
}

void Statement::choose_plan() {
    const auto relations = std::exchange(relations_awaiting_paths_, 0);
    if (relations == 0) return;
    allocate_chunks(Context::planner, chunks_to_order_joins(named_.size()));
    compute(Kind::planning, relations * planning_weight * (1 - opening_share));
}

void Statement::reuse_plan() {
    std::size_t chunks = chunks_to_order_joins(named_.size());
    for (const auto* table : named_) {
        chunks += chunks_to_plan(*table);
        for (const auto& partition : table->partitions)
            chunks += chunks_to_plan(partition);
    }
    allocate_chunks(Context::prepare, chunks);

    for (const auto* table : named_)
        lock(table->relation);
    for (const auto* table : named_)
        for (const auto& partition : table->partitions)
            lock(partition.relation);
}

void Statement::open_index_scan(const Index& index) {
    lock(index.relation);
    allocate_chunks(Context::executor, chunks_to_start_scan);
    ++scans_awaiting_fetch_;
    compute(Kind::execution, execution_weight);
}

void Statement::reopen_index_scan(const Index& index) {
    lock(index.relation);
    compute(Kind::execution, execution_weight);
}

void Statement::index_lookup(const Table& table, const Index& index, KeyRange keys) {
    begin_fetch(false);
    descend(index, keys, false);
    const bool can_match = keys.low < 1;
    if (can_match)
        read({.relation = table.relation,
              .block_count = table.pages,
              .low_key = keys.low,
              .high_key = keys.high});
    process_table();
}

void Statement::index_only_lookup(const Table& table, const Index& index) {
    begin_fetch(true);
    descend(index, {}, true);
    read_visibility_map(table, true);
    process_table();
}

void Statement::seq_scan(const Table& table) {
    allocate_chunks(Context::executor, chunks_to_start_scan);
    find_size(table, table.relation);
    if (table.pages > 0)
        read({.relation = table.relation,
              .block_count = table.pages,
              .pick = step::Read::Pick::all});
    process_table();
}

void Statement::stand_on_page(const Table& table, std::uint32_t block) {
    read({.relation = table.relation, .first_block = block, .hold = true});
    process_table();
}

void Statement::stand_on_row(const Table& table, const Index& index) {
    begin_fetch(false);
    descend(index, {}, false);
    read({.relation = table.relation, .block_count = table.pages, .hold = true});
    process_table();
}

void Statement::unpin(std::uint32_t count) {
    steps_.emplace_back(step::Unpin{count});
    pins_held_ -= count;
}

void Statement::process_table() {
    compute(Kind::execution, execution_weight);
}

void Statement::lock(RelationChoice relation, LockMode mode) {
    steps_.emplace_back(step::Lock{.target = {.relation = relation}, .mode = mode});
}

void Statement::lock_object(Oid catalog, Oid object, LockMode mode) {
    steps_.emplace_back(step::Lock{{LockTagType::object, {}, catalog, object}, mode});
}

void Statement::assign_transaction_id() {
    steps_.emplace_back(step::Lock{{LockTagType::transaction, {}}, LockMode::exclusive});
}

std::vector<Step> Statement::finish() {
    if (pins_held_ > 0) steps_.emplace_back(step::Unpin{std::exchange(pins_held_, 0)});
    // The planner's memory lasts until after the commit.
    if (has_executor_) steps_.emplace_back(step::DeleteContext{Context::executor});
    return std::move(steps_);
}

void Statement::consider_relation() {
    compute(Kind::planning, planning_weight * opening_share);
    ++relations_awaiting_paths_;
}

// A partitioned table and its indexes have no files.
void Statement::find_size(const Table& table, RelationChoice relation) {
    if (table.partitions.empty()) steps_.emplace_back(step::Seek{relation});
}

// btbeginscan, which the executor puts off until a scan's first fetch.
void Statement::begin_fetch(bool index_only) {
    if (scans_awaiting_fetch_ == 0) return;
    --scans_awaiting_fetch_;
    steps_.emplace_back(step::Allocate{Context::executor, Written::sparse, scan_state_bytes});
    if (index_only)
        steps_.emplace_back(step::Allocate{Context::executor, Written::sparse, index_tuples_bytes});
}

void Statement::allocate_chunks(Context context, std::size_t chunks) {
    if (chunks == 0) return;
    has_executor_ |= context == Context::executor;
    steps_.emplace_back(
        step::Allocate{context, Written::all, chunk_bytes, static_cast<std::uint32_t>(chunks)});
}

void Statement::descend(const Index& index, KeyRange keys, bool hold_leaf) {
    const auto levels = index.tree.levels();
    for (const auto& level : levels)
        read({.relation = index.relation,
              .first_block = level.first_block,
              .block_count = level.blocks,
              .low_key = keys.low,
              .high_key = keys.high,
              .outside = step::Read::Outside::clamp,
              .hold = hold_leaf && &level == &levels.back()});
}

// Relations have one fork here, so the table's first page stands in for its map: one hot page.
void Statement::read_visibility_map(const Table& table, bool hold) {
    read({.relation = table.relation, .hold = hold});
}

void Statement::read(const step::Read& read) {
    steps_.emplace_back(read);
    if (read.hold) ++pins_held_;
}

void Statement::compute(Kind kind, double weight) {
    steps_.emplace_back(step::Compute{kind, weight});
}

}
