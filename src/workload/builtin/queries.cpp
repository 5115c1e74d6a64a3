// Tomas Vondra's benchmarks of January 2024.
#include "recipes.hpp"

#include <fmt/format.h>

#include <random>
#include <span>

namespace pgcontend::builtin {
namespace {

std::string partitioning(const Settings& settings) {
    if (settings.partitions == 0) return "unpartitioned";
    return counted(settings.partitions, "partition", "partitions");
}

// The tables that hold a table's rows.
std::span<const Table> leaves(const Table& table) {
    return table.partitions.empty() ? std::span(&table, 1) : std::span(table.partitions);
}

// As hashing does, leaves some partitions empty when there are many.
std::vector<std::uint32_t> scatter(std::uint32_t rows, std::uint32_t partitions) {
    std::vector<std::uint32_t> sizes(partitions);
    std::mt19937 random; // NOLINT(cert-msc51-cpp): the data is the same in every run.
    for (std::uint32_t row = 0; row < rows; ++row)
        ++sizes[random() % partitions];
    return sizes;
}

}

Builtin select(const Settings& settings, Catalog& catalog) {
    auto accounts = create_bank(settings, catalog).accounts;
    const bool partitioned = !accounts.partitions.empty();
    const auto scanned = partitioned ? accounts.any_partition() : accounts;
    const auto& primary_key = scanned.indexes.front();
    // A custom plan is pruned to the key's partition, and so looks cheaper.
    const bool reused = reuses_plan(settings, settings.partitions <= 1);

    Statement statement(settings);
    statement.name_table(accounts);
    if (reused)
        statement.reuse_plan();
    else
        statement.plan_table(accounts);

    // A key cannot be drawn twice, so each key's partition is planned just before its lookup.
    for (std::uint32_t key = 0; key < settings.keys; ++key) {
        if (key > 0) statement.draw_key();
        if (key == 0 || settings.partitions > 1) {
            if (partitioned && !reused) statement.plan_partition(scanned);
            statement.choose_plan();
            statement.open_index_scan(primary_key);
        }
        statement.index_lookup(scanned, primary_key);
    }

    auto size = partitioning(settings);
    if (settings.keys > 1) size += fmt::format(", {} keys", settings.keys);
    return {"select", query_details(settings, size), statement.finish(), std::move(accounts)};
}

Builtin join(const Settings& settings, Catalog& catalog) {
    auto [accounts, branches] = create_bank(settings, catalog);
    catalog.create_index(accounts, "aid_parent");
    accounts.mark_unusable(0); // No condition names aid.
    const auto& branch_key = branches.indexes.front();
    // Each partition is expected to return a row. For enough rows the index pays, unless there is
    // only one branch.
    const bool nested_loop = settings.partitions >= 100 && branches.rows > 1;

    Statement statement(settings);
    statement.name_table(accounts);
    statement.name_table(branches);
    if (reuses_plan(settings)) {
        statement.reuse_plan();
    } else {
        statement.plan_table(accounts);
        statement.plan_table(branches);
        for (const auto& partition : accounts.partitions)
            statement.plan_partition(partition);
        const bool has_histogram = branches.rows > 1;
        if (has_histogram) statement.probe_extremes(branches, branch_key);
        statement.choose_plan();
    }

    // The condition is not on the partition key, so every partition is searched.
    const auto scanned = leaves(accounts);
    for (const auto& table : scanned)
        statement.open_index_scan(table.indexes.back());
    if (nested_loop)
        statement.open_index_scan(branch_key);
    else
        statement.seq_scan(branches);

    // Keys come from the first 100,000 accounts, at every scale.
    const auto first_key = [&](std::size_t i) {
        return static_cast<double>(i * settings.scale) / static_cast<double>(scanned.size());
    };
    for (std::size_t i = 0; i < scanned.size(); ++i)
        statement.index_lookup(scanned[i], scanned[i].indexes.back(),
                               {first_key(i), first_key(i + 1)});
    if (nested_loop)
        statement.index_lookup(branches, branch_key, {0, static_cast<double>(settings.scale)});

    return {"join", query_details(settings, partitioning(settings)), statement.finish(),
            std::move(accounts)};
}

Builtin star(const Settings& settings, Catalog& catalog) {
    const std::uint64_t scale = settings.scale;
    auto fact = catalog.create_serial_table("fact", scale * 1'000'000,
                                            (settings.dimensions + 1) * int_bytes);
    std::vector<Table> dimensions;
    for (std::uint32_t i = 1; i <= settings.dimensions; ++i)
        dimensions.push_back(
            catalog.create_serial_table(fmt::format("dim{}", i), scale * 1000, 2 * int_bytes));
    for (std::uint32_t i = 1; i <= settings.dimensions; ++i)
        catalog.create_index(fact, fmt::format("d{}", i), BTree::Keys::repeated);

    Statement statement(settings);
    statement.name_table(fact);
    for (const auto& dimension : dimensions)
        statement.name_table(dimension);
    if (reuses_plan(settings)) {
        statement.reuse_plan();
    } else {
        statement.plan_table(fact);
        for (const auto& dimension : dimensions)
            statement.plan_table(dimension);
        for (std::size_t i = 0; i < dimensions.size(); ++i) {
            statement.probe_extremes(fact, fact.indexes[i + 1]);
            statement.probe_extremes(dimensions[i], dimensions[i].indexes.front());
        }
        statement.choose_plan();
    }

    statement.open_index_scan(fact.indexes.front());
    for (const auto& dimension : dimensions)
        statement.open_index_scan(dimension.indexes.front());
    statement.index_lookup(fact, fact.indexes.front());
    statement.draw_key(); // A fact has the same id in every dimension.
    for (const auto& dimension : dimensions)
        statement.index_only_lookup(dimension, dimension.indexes.front());

    const auto size = counted(settings.dimensions, "dimension", "dimensions");
    return {"star", query_details(settings, size), statement.finish(), std::move(fact)};
}

Builtin index(const Settings& settings, Catalog& catalog) {
    constexpr std::uint32_t columns = 100;
    auto wide = catalog.create_serial_table("wide", std::uint64_t{settings.scale} * 10'000,
                                            (columns + 1) * int_bytes);
    for (std::uint32_t i = 1; i <= settings.indexes; ++i) {
        auto column = fmt::format("c{}", i % columns + 1);
        if (i > columns) column += fmt::format("_{}", (i - 1) / columns);
        catalog.create_index(wide, column);
        wide.mark_unusable(i);
    }

    Statement statement(settings);
    statement.name_table(wide);
    if (reuses_plan(settings)) {
        statement.reuse_plan();
    } else {
        statement.plan_table(wide);
        statement.choose_plan();
    }
    statement.open_index_scan(wide.indexes.front());
    statement.index_lookup(wide, wide.indexes.front(), {0, 0.1}); // Nine keys in ten find nothing.

    const auto size = counted(settings.indexes, "extra index", "extra indexes");
    return {"index", query_details(settings, size), statement.finish(), std::move(wide)};
}

Builtin count(const Settings& settings, Catalog& catalog) {
    constexpr std::uint32_t rows = 1000;
    Table numbers;
    if (settings.partitions == 0) {
        numbers = catalog.create_table("numbers", {rows, int_bytes});
    } else {
        numbers = catalog.create_partitioned_table("numbers", 0);
        for (const auto size : scatter(rows, settings.partitions))
            catalog.create_partition(numbers, fmt::format("numbers_{}", numbers.partitions.size()),
                                     {size, int_bytes});
    }

    Statement statement(settings);
    statement.name_table(numbers);
    // Without parameters the plan is generic, whatever plan_cache_mode says.
    if (settings.protocol == Protocol::prepared) {
        statement.reuse_plan();
    } else {
        statement.plan_table(numbers);
        for (const auto& partition : numbers.partitions)
            statement.plan_partition(partition);
        statement.choose_plan();
    }
    for (const auto& table : leaves(numbers))
        statement.seq_scan(table);

    return {"count", query_details(settings, partitioning(settings)), statement.finish(),
            std::move(numbers)};
}

}
