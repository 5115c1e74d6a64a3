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

// The planner considers every set of up to join_collapse_limit tables at a time.
std::size_t chunks_to_order_joins(std::size_t tables) {
    constexpr std::size_t join_collapse_limit = 8;
    if (tables < 2) return 0;
    const std::size_t at_once = std::min(tables, join_collapse_limit);
    return (std::size_t{chunks_to_plan_join} << at_once) * tables / at_once;
}

}

Statement::Statement(const Settings& settings, const Schema& schema)
    : settings_(settings), schema_(schema) {
    compute(Kind::statement, statement_weight);
}

void Statement::receive_next() {
    if (std::exchange(has_executor_, false))
        steps_.emplace_back(step::DeleteContext{Context::executor});
    compute(Kind::statement, statement_weight);
}

void Statement::begin_query(const std::vector<Table>& tables, bool reuses_plan, LockMode mode) {
    name_tables(tables, mode);
    if (reuses_plan) return reuse_plan();
    plan(sql::opened_by_planner(schema_.catalog(), named_, settings_.release), 1);
}

void Statement::begin_pruned_query(Table table, LockMode mode) {
    name_tables({table}, mode);
    auto opened = sql::opened_by_planner(schema_.catalog(), named_, settings_.release);
    std::erase_if(opened, [&](Oid oid) {
        return schema_.catalog().table_of(schema_.catalog().relation(oid)).parent != 0;
    });
    plan(opened, 1);
}

void Statement::plan_partition(Table partition) {
    plan(sql::opened_by_planner_only(schema_.catalog(), schema_[partition].oid), partition.count);
}

// One snapshot is for parsing and planning, or for binding, and a second for execution.
void Statement::name_tables(const std::vector<Table>& tables, LockMode mode) {
    steps_.emplace_back(step::Snapshot{});
    mode_ = mode;
    awaits_execution_ = true;
    named_.clear();
    for (const Table table : tables) {
        lock(table, mode);
        named_.push_back(schema_[table].oid);
    }
}

// get_relation_info. The named tables are locked already.
void Statement::plan(const sql::Oids& opened, std::uint32_t among) {
    for (const Oid oid : opened) {
        if (settings_.index_filtering && unusable_.contains(oid)) continue;
        const RelationChoice choice{schema_.choice_of(oid).first, among};
        const Relation& relation = schema_[choice];
        if (relation.parent != 0) lock(choice, mode_);
        if (!relation.is_index()) allocate_chunks(Context::planner, chunks_to_plan(oid));
        if (relation.has_file()) steps_.emplace_back(step::Seek{choice});
        compute(Kind::planning, planning_weight * opening_share);
        ++relations_awaiting_paths_;
    }
}

void Statement::reuse_plan() {
    const sql::Oids tables = sql::locked_by_generic_plan(schema_.catalog(), named_);
    std::size_t chunks = chunks_to_order_joins(named_.size());
    for (const Oid table : tables)
        chunks += chunks_to_plan(table);
    allocate_chunks(Context::prepare, chunks);
    for (const Oid table : tables)
        lock(schema_.choice_of(table), mode_);
}

std::size_t Statement::chunks_to_plan(Oid table) const {
    return chunks_to_plan_table + chunks_to_plan_index * schema_.catalog().indexes_of(table).size();
}

void Statement::probe_extremes(Table table, Index index) {
    for (const bool highest : {true, false}) {
        for (const auto& level : schema_.tree(index).levels())
            read({.relation = index,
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

void Statement::begin_execution() {
    if (std::exchange(awaits_execution_, false)) steps_.emplace_back(step::Snapshot{});
}

void Statement::pass_through_joins(std::size_t columns, bool reused) {
    const std::size_t joined = columns * (named_.size() - 1);
    if (reused) allocate_chunks(Context::plan, joined * plan_bytes_per_joined_column / chunk_bytes);
    allocate_chunks(Context::executor, joined * executor_bytes_per_joined_column / chunk_bytes);
}

void Statement::open_index_scan(Index index) {
    begin_execution();
    lock(index, mode_);
    allocate_chunks(Context::executor, chunks_to_start_scan);
    ++scans_awaiting_fetch_;
    compute(Kind::execution, execution_weight);
}

void Statement::reopen_index_scan(Index index) {
    lock(index);
    compute(Kind::execution, execution_weight);
}

void Statement::index_lookup(Table table, Index index, KeyRange keys) {
    begin_fetch(false);
    descend(index, keys, false);
    const bool can_match = keys.low < 1;
    if (can_match)
        read({.relation = table,
              .block_count = schema_[table].pages,
              .low_key = keys.low,
              .high_key = keys.high});
    process_table();
}

void Statement::index_only_lookup(Table table, Index index) {
    begin_fetch(true);
    descend(index, {}, true);
    read_visibility_map(table, true);
    process_table();
}

void Statement::seq_scan(Table table) {
    begin_execution();
    allocate_chunks(Context::executor, chunks_to_start_scan);
    steps_.emplace_back(step::Seek{table});
    if (schema_[table].pages > 0)
        read({.relation = table,
              .block_count = schema_[table].pages,
              .pick = step::Read::Pick::all});
    process_table();
}

void Statement::update_row(Table table, Index index) {
    index_lookup(table, index);
    assign_transaction_id();
    const auto rows =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(schema_[table].rows, UINT32_MAX));
    steps_.emplace_back(step::Row{.relation = table,
                                  .action = step::Row::Action::update,
                                  .mode = RowMode::no_key_update,
                                  .row_count = rows});
    process_table();
}

void Statement::insert_row(Table table) {
    begin_execution();
    assign_transaction_id();
    steps_.emplace_back(
        step::Row{.relation = table, .action = step::Row::Action::insert, .row_count = 0});
    process_table();
}

void Statement::stand_on_page(Table table, std::uint32_t block) {
    read({.relation = table, .first_block = block, .hold = true});
    process_table();
}

void Statement::stand_on_row(Table table, Index index) {
    begin_fetch(false);
    descend(index, {}, false);
    read({.relation = table, .block_count = schema_[table].pages, .hold = true});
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

void Statement::lock_type(Oid type, LockMode mode) {
    steps_.emplace_back(step::Lock{{LockTagType::object, {}, pg_type_oid, type}, mode});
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

void Statement::descend(Index index, KeyRange keys, bool hold_leaf) {
    const auto levels = schema_.tree(index).levels();
    for (const auto& level : levels)
        read({.relation = index,
              .first_block = level.first_block,
              .block_count = level.blocks,
              .low_key = keys.low,
              .high_key = keys.high,
              .outside = step::Read::Outside::clamp,
              .hold = hold_leaf && &level == &levels.back()});
}

// Relations have one fork here, so the table's first page stands in for its map: one hot page.
void Statement::read_visibility_map(Table table, bool hold) {
    read({.relation = table, .hold = hold});
}

void Statement::read(const step::Read& read) {
    steps_.emplace_back(read);
    if (read.hold) ++pins_held_;
}

void Statement::compute(Kind kind, double weight) {
    steps_.emplace_back(step::Compute{kind, weight});
}

}
