// The built-in workloads: each is a schema, and the plan that PostgreSQL picks for one statement.
// docs/workloads.md has their SQL. The five queries are Tomas Vondra's benchmarks of January 2024.
#include "builtin.hpp"

#include "statement.hpp"

#include <fmt/format.h>

#include <random>
#include <span>
#include <stdexcept>

namespace pgcontend::builtin {
namespace {

constexpr std::uint32_t int_bytes = 4;

struct Builtin {
    std::string name;
    std::string details;
    std::vector<Step> steps;
    Table ddl_target;
};

std::string counted(std::uint32_t count, std::string_view one, std::string_view many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string partitioning(const Settings& settings) {
    if (settings.partitions == 0) return "unpartitioned";
    return counted(settings.partitions, "partition", "partitions");
}

std::string query_details(const Settings& settings, std::string size) {
    if (settings.scale != 1 && settings.workload != WorkloadKind::count)
        size += fmt::format(", scale {}", settings.scale);
    return size + (settings.protocol == Protocol::prepared ? ", prepared" : ", simple");
}

// choose_custom_plan in the steady state, for a statement with parameters.
bool reuses_plan(const Settings& settings, bool generic_plan_is_cheaper = true) {
    if (settings.protocol == Protocol::simple) return false;
    if (settings.plan_cache_mode == PlanCacheMode::automatic) return generic_plan_is_cheaper;
    return settings.plan_cache_mode == PlanCacheMode::force_generic_plan;
}

// The tables that hold a table's rows.
std::span<const Table> leaves(const Table& table) {
    return table.partitions.empty() ? std::span(&table, 1) : std::span(table.partitions);
}

struct Bank {
    Table accounts;
    Table branches;
};

Bank create_bank(const Settings& settings, Catalog& catalog) {
    // The join's extra column fits in what would be padding.
    constexpr std::uint32_t account_bytes = 3 * int_bytes + 85;
    const std::uint64_t rows = std::uint64_t{settings.scale} * 100'000;

    Bank bank;
    bank.accounts = settings.partitions == 0
                        ? catalog.create_table("pgbench_accounts", {rows, account_bytes, 1})
                        : catalog.create_partitioned_table("pgbench_accounts", 1);
    bank.branches = catalog.create_table("pgbench_branches", {settings.scale, 2 * int_bytes, 1});
    for (std::uint32_t i = 1; i <= settings.partitions; ++i)
        catalog.create_partition(bank.accounts, fmt::format("pgbench_accounts_{}", i),
                                 {divide_up(rows, settings.partitions), account_bytes, 1});
    catalog.add_primary_key(bank.branches);
    catalog.add_primary_key(bank.accounts);
    return bank;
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

// As hashing does, leaves some partitions empty when there are many.
std::vector<std::uint32_t> scatter(std::uint32_t rows, std::uint32_t partitions) {
    std::vector<std::uint32_t> sizes(partitions);
    std::mt19937 random; // NOLINT(cert-msc51-cpp): the data is the same in every run.
    for (std::uint32_t row = 0; row < rows; ++row)
        ++sizes[random() % partitions];
    return sizes;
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

std::vector<Table> create_bare_tables(const Settings& settings, Catalog& catalog) {
    std::vector<Table> tables;
    for (std::uint32_t i = 1; i <= settings.tables; ++i)
        tables.push_back(catalog.create_table(fmt::format("t{}", i), {}));
    return tables;
}

Table any_of(const std::vector<Table>& tables) {
    Table any = tables.front();
    any.relation.count = static_cast<std::uint32_t>(tables.size());
    return any;
}

Builtin dump(const Settings& settings, Catalog& catalog) {
    const auto tables = create_bare_tables(settings, catalog);
    Statement statement(settings);
    for (const auto& table : tables) {
        statement.lock(table.relation);
        statement.process_table();
    }
    return {"dump", counted(settings.tables, "table", "tables"), statement.finish(),
            any_of(tables)};
}

Builtin drop(const Settings& settings, Catalog& catalog) {
    constexpr auto mode = LockMode::access_exclusive;
    const auto tables = create_bare_tables(settings, catalog);

    // The first AccessExclusiveLock needs the id, to be logged for standbys.
    Statement statement(settings);
    statement.assign_transaction_id();
    for (const auto& table : tables) // RemoveRelations
        statement.lock(table.relation, mode);
    for (const auto& table : tables) { // findDependentObjects
        statement.lock(table.relation, mode);
        statement.lock_object(Catalog::pg_type, catalog.row_type(table), mode);
        statement.lock_object(Catalog::pg_type, catalog.array_type(table), mode);
    }
    for (const auto& table : tables) { // heap_drop_with_catalog
        statement.lock(table.relation, mode);
        statement.process_table();
    }
    return {"drop", counted(settings.tables, "table", "tables"), statement.finish(),
            any_of(tables)};
}

// As ALTER TABLE does, takes the table and then each of its partitions.
Transaction ddl(const Settings& settings, const Table& table) {
    Statement statement(settings);
    statement.assign_transaction_id();
    statement.lock(table.relation, settings.ddl_mode);
    for (const auto& partition : table.partitions)
        statement.lock(partition.relation, settings.ddl_mode);
    if (settings.ddl_hold > Duration::zero()) statement.sleep(settings.ddl_hold);
    return {"ddl", statement.finish()};
}

Builtin build(const Settings& settings, Catalog& catalog) {
    switch (settings.workload) {
    case WorkloadKind::select:
        return select(settings, catalog);
    case WorkloadKind::join:
        return join(settings, catalog);
    case WorkloadKind::star:
        return star(settings, catalog);
    case WorkloadKind::index:
        return index(settings, catalog);
    case WorkloadKind::count:
        return count(settings, catalog);
    case WorkloadKind::dump:
        return dump(settings, catalog);
    case WorkloadKind::drop:
        return drop(settings, catalog);
    }
    throw std::logic_error("unknown workload");
}

}

Workload generate(const Settings& settings) {
    Catalog catalog(settings);
    auto built = build(settings, catalog);

    Workload workload;
    workload.description = built.name + ", " + built.details;
    workload.relations = catalog.take_relations();
    workload.transactions.push_back({built.name, std::move(built.steps)});

    auto& group = workload.groups.emplace_back();
    group.name = built.name;
    group.clients = settings.clients;
    group.rate = settings.rate;
    if (settings.ddl_share < 1) group.mix.push_back({0, 1 - settings.ddl_share});
    if (settings.ddl_share > 0) {
        workload.description += fmt::format(", {:g}% DDL", settings.ddl_share * 100);
        workload.transactions.push_back(ddl(settings, built.ddl_target));
        group.mix.push_back({1, settings.ddl_share});
    }
    return workload;
}

}
