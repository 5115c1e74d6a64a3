// Tomas Vondra's benchmarks of January 2024.
#include "recipes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace pgcontend::builtin {
namespace {

// As hashing does, leaves some partitions empty when there are many.
std::vector<std::uint32_t> scatter(std::uint32_t rows, std::uint32_t partitions) {
    std::vector<std::uint32_t> sizes(partitions);
    std::mt19937 random; // NOLINT(cert-msc51-cpp): the data is the same in every run.
    for (std::uint32_t row = 0; row < rows; ++row)
        ++sizes[random() % partitions];
    return sizes;
}

}

Builtin select(const Settings& settings, Schema& schema) {
    const Table accounts = create_bank(settings, schema).accounts;
    const Table scanned{schema.leaves(accounts).front().first, std::max(settings.partitions, 1U)};
    const Index primary_key = schema.indexes(scanned).front();
    // A custom plan is pruned to the key's partition, and so looks cheaper.
    const bool reused = reuses_plan(settings, settings.partitions <= 1);

    Statement statement(settings, schema);
    if (reused)
        statement.begin_query({accounts}, true);
    else
        statement.begin_pruned_query(accounts);

    // A key cannot be drawn twice, so each key's partition is planned just before its lookup.
    for (std::uint32_t key = 0; key < settings.keys; ++key) {
        if (key > 0) statement.draw_key();
        if (key == 0 || settings.partitions > 1) {
            if (settings.partitions > 0 && !reused) statement.plan_partition(scanned);
            statement.choose_plan();
            statement.open_index_scan(primary_key);
        }
        statement.index_lookup(scanned, primary_key);
    }

    auto size = partitioning(settings);
    if (settings.keys > 1) size += fmt::format(", {} keys", settings.keys);
    return {"select", query_details(settings, size), statement.finish(), accounts};
}

Builtin join(const Settings& settings, Schema& schema) {
    const auto [accounts, branches] = create_bank(settings, schema);
    schema.create_index(accounts, "aid_parent");
    const Index branch_key = schema.indexes(branches).front();
    const std::vector<Table> scanned = schema.leaves(accounts);
    // Each partition is expected to return a row. For enough rows the index pays, unless there is
    // only one branch.
    const bool nested_loop = settings.partitions >= 100 && settings.scale > 1;

    Statement statement(settings, schema);
    statement.mark_unusable(schema.indexes(accounts).front()); // No condition names aid.
    for (const Table table : scanned)
        statement.mark_unusable(schema.indexes(table).front());
    statement.begin_query({accounts, branches}, reuses_plan(settings));
    const bool has_histogram = settings.scale > 1;
    if (has_histogram && !reuses_plan(settings)) statement.probe_extremes(branches, branch_key);
    statement.choose_plan();

    // The condition is not on the partition key, so every partition is searched.
    for (const Table table : scanned)
        statement.open_index_scan(schema.indexes(table).back());
    if (nested_loop)
        statement.open_index_scan(branch_key);
    else
        statement.seq_scan(branches);

    // Keys come from the first 100,000 accounts, at every scale.
    const auto first_key = [&](std::size_t i) {
        return static_cast<double>(i * settings.scale) / static_cast<double>(scanned.size());
    };
    for (std::size_t i = 0; i < scanned.size(); ++i)
        statement.index_lookup(scanned[i], schema.indexes(scanned[i]).back(),
                               {first_key(i), first_key(i + 1)});
    if (nested_loop)
        statement.index_lookup(branches, branch_key, {0, static_cast<double>(settings.scale)});

    return {"join", query_details(settings, partitioning(settings)), statement.finish(), accounts};
}

Builtin star(const Settings& settings, Schema& schema) {
    const std::uint64_t scale = settings.scale;
    const Table fact = schema.create_serial_table("fact", scale * 1'000'000,
                                                  (settings.dimensions + 1) * int_bytes);
    std::vector<Table> tables{fact};
    for (std::uint32_t i = 1; i <= settings.dimensions; ++i)
        tables.push_back(
            schema.create_serial_table(fmt::format("dim{}", i), scale * 1000, 2 * int_bytes));
    for (std::uint32_t i = 1; i <= settings.dimensions; ++i)
        schema.create_index(fact, fmt::format("d{}", i), BTree::Keys::repeated);
    const std::vector<Index> fact_indexes = schema.indexes(fact);
    const auto key_of = [&](Table table) { return schema.indexes(table).front(); };

    Statement statement(settings, schema);
    statement.begin_query(tables, reuses_plan(settings));
    for (std::size_t i = 1; i < tables.size() && !reuses_plan(settings); ++i) {
        statement.probe_extremes(fact, fact_indexes[i]);
        statement.probe_extremes(tables[i], key_of(tables[i]));
    }
    statement.choose_plan();

    statement.pass_through_joins(settings.dimensions + 1, reuses_plan(settings));
    for (const Table table : tables)
        statement.open_index_scan(key_of(table));
    statement.index_lookup(fact, key_of(fact));
    statement.draw_key(); // A fact has the same id in every dimension.
    for (std::size_t i = 1; i < tables.size(); ++i)
        statement.index_only_lookup(tables[i], key_of(tables[i]));

    const auto size = counted(settings.dimensions, "dimension", "dimensions");
    return {"star", query_details(settings, size), statement.finish(), fact};
}

Builtin index(const Settings& settings, Schema& schema) {
    constexpr std::uint32_t columns = 100;
    const Table wide = schema.create_serial_table("wide", std::uint64_t{settings.scale} * 10'000,
                                                  (columns + 1) * int_bytes);
    const Index primary_key = schema.indexes(wide).front();
    Statement statement(settings, schema);
    for (std::uint32_t i = 1; i <= settings.indexes; ++i) {
        auto column = fmt::format("c{}", i % columns + 1);
        if (i > columns) column += fmt::format("_{}", (i - 1) / columns);
        statement.mark_unusable(schema.create_index(wide, column));
    }

    statement.begin_query({wide}, reuses_plan(settings));
    statement.choose_plan();
    statement.open_index_scan(primary_key);
    statement.index_lookup(wide, primary_key, {0, 0.1}); // Nine keys in ten find nothing.

    const auto size = counted(settings.indexes, "extra index", "extra indexes");
    return {"index", query_details(settings, size), statement.finish(), wide};
}

Builtin count(const Settings& settings, Schema& schema) {
    constexpr std::uint32_t rows = 1000;
    Table numbers;
    if (settings.partitions == 0) {
        numbers = schema.create_table("numbers", {rows, int_bytes});
    } else {
        numbers = schema.create_partitioned_table("numbers", 0);
        for (std::size_t i = 0; const auto size : scatter(rows, settings.partitions))
            schema.create_partition(numbers, fmt::format("numbers_{}", i++), {size, int_bytes});
    }

    Statement statement(settings, schema);
    // Without parameters the plan is generic, whatever plan_cache_mode says.
    statement.begin_query({numbers}, settings.protocol == Protocol::prepared);
    statement.choose_plan();
    for (const Table table : schema.leaves(numbers))
        statement.seq_scan(table);

    return {"count", query_details(settings, partitioning(settings)), statement.finish(), numbers};
}

}
