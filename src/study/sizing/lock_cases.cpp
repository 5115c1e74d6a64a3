#include "lock_cases.hpp"

#include "pgcontend/platform/random.hpp"
#include "pgcontend/workload/mix.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace pgcontend {
namespace {

// Over all scripts, for each size: about a tenth of a second.
constexpr std::uint64_t step_budget = 2'000'000;
constexpr std::uint64_t most_sampled_cases = 100'000;

using TenantShares = std::map<std::uint32_t, double>;

// Without work_per_transaction, a weight is the microsecond that it was derived from.
double seconds_per_weight(const Settings& settings, const Workload& workload) {
    const double weight = workload.mean_weight();
    const double work = to_seconds(settings.work_per_transaction);
    return work > 0 && weight > 0 ? work / weight : 1e-6;
}

LockScript script_of(const Transaction& transaction, double seconds_per_weight) {
    LockScript script;
    for (const Step& step : transaction.steps) {
        if (decides_locks(step)) script.lines.push_back({&step, 0});
        if (script.lines.empty()) continue;

        double seconds = 0;
        if (const auto* compute = std::get_if<step::Compute>(&step))
            seconds = to_seconds(compute->time) + compute->weight * seconds_per_weight;
        if (const auto* sleep = std::get_if<step::Sleep>(&step)) seconds = to_seconds(sleep->time);
        script.lines.back().held_for += seconds;
        script.seconds += seconds;
    }
    return script;
}

// The keys at which some lock moves on to another relation, with 0 and 1. Nothing if a later key
// chooses too, or if there are more than `limit`.
std::optional<std::vector<double>> key_boundaries(const LockScript& script, std::uint64_t limit) {
    std::set<std::uint32_t> counts;
    bool redrawn = false;
    for (const LockScript::Line& line : script.lines) {
        redrawn |= is_one_of<step::DrawKey>(*line.step);
        std::uint32_t count = 1;
        if (const auto* lock = std::get_if<step::Lock>(line.step))
            count = lock->target.relation.count;
        if (const auto* unlock = std::get_if<step::Unlock>(line.step))
            count = unlock->target.relation.count;
        if (count > 1 && redrawn) return std::nullopt;
        counts.insert(count);
    }

    std::vector<double> boundaries{0, 1};
    for (const std::uint32_t count : counts) {
        if (boundaries.size() + count - 2 > limit) return std::nullopt;
        for (std::uint32_t i = 1; i < count; ++i)
            boundaries.push_back(static_cast<double>(i) / count);
    }
    std::ranges::sort(boundaries);
    boundaries.erase(std::unique(boundaries.begin(), boundaries.end()), boundaries.end());
    return boundaries;
}

// False if it had to sample.
bool add_cases(LockScript& script, const TenantShares& tenants, std::uint64_t steps,
               Random& random) {
    const std::uint64_t affordable = std::max<std::uint64_t>(steps / (script.lines.size() + 1), 1);
    if (const auto keys = key_boundaries(script, affordable / tenants.size());
        keys && tenants.size() <= affordable) {
        for (const auto& [tenant, share] : tenants)
            for (auto low = keys->begin(), high = low + 1; high != keys->end(); ++low, ++high)
                script.cases.push_back({(*low + *high) / 2, tenant, share * (*high - *low)});
        return true;
    }

    std::vector<std::uint32_t> numbers;
    std::vector<double> running_shares;
    double total = 0;
    for (const auto& [tenant, share] : tenants) {
        numbers.push_back(tenant);
        running_shares.push_back(total += share);
    }
    const std::uint64_t cases = std::min(affordable, most_sampled_cases);
    for (std::uint64_t i = 0; i < cases; ++i) {
        const auto drawn = std::ranges::lower_bound(running_shares, total * random.fraction());
        script.cases.push_back({random.fraction(),
                                numbers[static_cast<std::size_t>(drawn - running_shares.begin())],
                                total / static_cast<double>(cases)});
    }
    return false;
}

// For each transaction that is run, how all transactions fall to it and its tenants.
std::map<std::uint32_t, TenantShares> tenant_shares_of(const Workload& workload) {
    const std::vector<double> of_groups = group_shares(workload);
    std::map<std::uint32_t, TenantShares> shares;
    std::uint32_t number = 0;
    for (std::size_t index = 0; const ClientGroup& group : workload.groups) {
        const double per_client = of_groups[index++] / group.clients;
        TenantShares tenants;
        for (const std::uint32_t end = number + group.clients; number < end; ++number)
            tenants[workload.tenants.of_client(number)] += per_client;
        const double weights = group.total_weight();
        for (const WeightedTransaction& entry : group.mix)
            for (const auto& [tenant, share] : tenants)
                if (entry.weight > 0)
                    shares[entry.transaction][tenant] += share * entry.weight / weights;
    }
    return shares;
}

}

LockCases lock_cases(const Settings& settings, const Workload& workload) {
    const double unit = seconds_per_weight(settings, workload);
    const auto shares = tenant_shares_of(workload);
    Random random(settings.seed);
    LockCases all;
    for (const auto& [transaction, tenants] : shares) {
        LockScript& script =
            all.scripts.emplace_back(script_of(workload.transactions[transaction], unit));
        all.exhaustive &= add_cases(script, tenants, step_budget / shares.size(), random);
    }
    return all;
}

}
