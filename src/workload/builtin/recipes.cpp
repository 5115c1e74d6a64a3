#include "recipes.hpp"

#include <fmt/format.h>

namespace pgcontend::builtin {

Bank create_bank(const Settings& settings, Schema& schema) {
    // The join's extra column fits in what would be padding.
    constexpr std::uint32_t account_bytes = 3 * int_bytes + 85;
    const std::uint64_t rows = std::uint64_t{settings.scale} * 100'000;

    Bank bank;
    bank.accounts = settings.partitions == 0
                        ? schema.create_table("pgbench_accounts", {rows, account_bytes, 1})
                        : schema.create_partitioned_table("pgbench_accounts", 1);
    bank.branches = schema.create_table("pgbench_branches", {settings.scale, 2 * int_bytes, 1});
    for (std::uint32_t i = 1; i <= settings.partitions; ++i)
        schema.create_partition(bank.accounts, fmt::format("pgbench_accounts_{}", i),
                                {divide_up(rows, settings.partitions), account_bytes, 1});
    schema.add_primary_key(bank.branches);
    schema.add_primary_key(bank.accounts);
    return bank;
}

bool reuses_plan(const Settings& settings, bool generic_plan_is_cheaper) {
    if (settings.protocol == Protocol::simple) return false;
    if (settings.plan_cache_mode == PlanCacheMode::automatic) return generic_plan_is_cheaper;
    return settings.plan_cache_mode == PlanCacheMode::force_generic_plan;
}

std::string partitioning(const Settings& settings) {
    if (settings.partitions == 0) return "unpartitioned";
    return counted(settings.partitions, "partition", "partitions");
}

std::string query_details(const Settings& settings, std::string size) {
    if (settings.scale != 1 && settings.workload != WorkloadKind::count)
        size += fmt::format(", scale {}", settings.scale);
    if (settings.index_filtering) size += ", index filtering";
    return size + (settings.protocol == Protocol::prepared ? ", prepared" : ", simple");
}

}
