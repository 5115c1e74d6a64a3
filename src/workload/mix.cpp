#include "pgcontend/workload/mix.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace pgcontend {
namespace {

// In timed compute steps, sleeping and thinking.
double mean_own_seconds(const Workload& workload, const ClientGroup& group) {
    double seconds = to_seconds(group.think_time);
    const double weights = group.total_weight();
    for (const WeightedTransaction& entry : group.mix) {
        const double share = entry.weight / weights;
        for (const Step& step : workload.transactions[entry.transaction].steps) {
            if (const auto* compute = std::get_if<step::Compute>(&step))
                seconds += share * to_seconds(compute->time);
            if (const auto* sleep = std::get_if<step::Sleep>(&step))
                seconds += share * to_seconds(sleep->time);
        }
    }
    return seconds;
}

std::optional<Leak> leak_in(const Transaction& transaction) {
    std::size_t key_number = 1;
    const auto identity = [&](const auto& step) {
        const LockTarget& target = step.target;
        const bool is_by_key = target.relation.count > 1 || target.id_count > 1;
        return std::tuple(is_by_key ? key_number : 0, target.type, target.relation.first,
                          target.catalog, target.id, step.mode);
    };
    std::map<decltype(identity(step::Lock{})), std::size_t> holds;
    for (const Step& step : transaction.steps) {
        if (const auto* draw = std::get_if<step::DrawKey>(&step); draw != nullptr && draw->key == 0)
            ++key_number;
        if (const auto* lock = std::get_if<step::Lock>(&step);
            lock != nullptr && lock->scope == LockScope::session)
            ++holds[identity(*lock)];
        if (const auto* unlock = std::get_if<step::Unlock>(&step);
            unlock != nullptr && unlock->scope == LockScope::session)
            if (const auto held = holds.find(identity(*unlock));
                held != holds.end() && --held->second == 0)
                holds.erase(held);
    }
    if (holds.empty()) return std::nullopt;
    return Leak{transaction.name, std::get<0>(holds.rbegin()->first) != 0};
}

}

std::uint32_t working_clients(const Workload& workload) {
    std::uint32_t clients = 0;
    for (const ClientGroup& group : workload.groups)
        clients += group.mix.empty() || group.once ? 0 : group.clients;
    return clients;
}

std::vector<std::uint32_t> working_tenants(const Workload& workload) {
    std::set<std::uint32_t> tenants;
    std::uint32_t number = 0;
    for (const ClientGroup& group : workload.groups)
        for (const std::uint32_t end = number + group.clients; number < end; ++number)
            if (!group.mix.empty() && !group.once)
                tenants.insert(workload.tenants.of_client(number));
    return {tenants.begin(), tenants.end()};
}

std::vector<double> group_shares(const Workload& workload) {
    // Keeps the pace of a transaction that has no time of its own finite.
    constexpr double least_seconds = 10e-6;
    std::vector<double> shares;
    for (const ClientGroup& group : workload.groups) {
        const double seconds =
            std::max(mean_own_seconds(workload, group) + to_seconds(workload.work_per_transaction),
                     least_seconds);
        shares.push_back(group.mix.empty() || group.once ? 0
                         : group.rate > 0                ? group.rate
                                                         : group.clients / seconds);
    }
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares)
        share = total > 0 ? share / total : 0;
    return shares;
}

double total_rate(const Workload& workload) {
    double rate = 0;
    for (const ClientGroup& group : workload.groups)
        rate += group.mix.empty() ? 0 : group.rate;
    return rate;
}

std::optional<double> offered_rate(const Workload& workload) {
    const bool all_have_one = std::ranges::all_of(workload.groups, [](const ClientGroup& group) {
        return group.mix.empty() || group.rate > 0;
    });
    return all_have_one ? std::optional(total_rate(workload)) : std::nullopt;
}

std::vector<double> transaction_shares(const Workload& workload) {
    const std::vector<double> of_groups = group_shares(workload);
    std::vector<double> shares(workload.transactions.size());
    for (std::size_t number = 0; const ClientGroup& group : workload.groups) {
        const double per_weight = of_groups[number++] / group.total_weight();
        for (const WeightedTransaction& entry : group.mix)
            if (entry.weight > 0) shares[entry.transaction] += per_weight * entry.weight;
    }
    return shares;
}

std::uint32_t most_row_stamps(const Workload& workload) {
    // A row that moves is locked, on two versions at most, before it is changed.
    constexpr std::uint32_t stamps_for_a_row = 3;
    std::uint32_t most = 0;
    for (const Transaction& transaction : workload.transactions) {
        std::uint32_t stamps = 0;
        for (const Step& step : transaction.steps) {
            if (is_one_of<step::Commit>(step)) stamps = 0;
            if (const auto* row = std::get_if<step::Row>(&step);
                row != nullptr && row->row_count > 0)
                most = std::max(most, stamps += stamps_for_a_row * row->count);
        }
    }
    return most;
}

std::optional<Coverage> coverage_of(const Workload& workload) {
    const auto shows_a_write = [](const Step& step) {
        if (const auto* read = std::get_if<step::Read>(&step)) return read->write;
        const auto* lock = std::get_if<step::Lock>(&step);
        return lock != nullptr && lock->target.type == LockTagType::relation &&
               (lock->mode == LockMode::row_exclusive || lock->mode == LockMode::row_share);
    };
    const std::vector<double> shares = transaction_shares(workload);
    bool writes = false;
    for (std::size_t number = 0; const Transaction& transaction : workload.transactions)
        writes |= shares[number++] > 0 && std::ranges::any_of(transaction.steps, shows_a_write) &&
                  std::ranges::none_of(transaction.steps, is_one_of<step::Row>);
    if (!writes) return workload.coverage;
    Coverage coverage = workload.coverage.value_or(Coverage{1, 1, {}});
    coverage.missing.push_back(
        {Gap::Kind::writes, "the row locks and commits of writes whose rows are not known"});
    return coverage;
}

std::vector<Leak> leaks_in(const Workload& workload) {
    const std::vector<double> shares = transaction_shares(workload);
    std::vector<Leak> leaks;
    for (std::size_t number = 0; number < shares.size(); ++number)
        if (const auto leak = leak_in(workload.transactions[number]); leak && shares[number] > 0)
            leaks.push_back(*leak);
    return leaks;
}

void switch_plans(Workload& workload, PlanKind from, PlanKind to) {
    std::map<std::string, std::uint32_t> twins;
    for (std::uint32_t number = 0; number < workload.transactions.size(); ++number)
        if (workload.transactions[number].plan == to)
            twins[workload.transactions[number].script] = number;
    for (ClientGroup& group : workload.groups) {
        for (WeightedTransaction& entry : group.mix) {
            const Transaction& transaction = workload.transactions[entry.transaction];
            if (transaction.plan == from && twins.contains(transaction.script))
                entry.transaction = twins[transaction.script];
        }
    }
}

Duration mean_own_time(const Workload& workload) {
    const std::vector<double> shares = group_shares(workload);
    double seconds = 0;
    for (std::size_t number = 0; number < shares.size(); ++number)
        seconds += shares[number] * mean_own_seconds(workload, workload.groups[number]);
    return from_seconds(seconds);
}

WorkSplit::WorkSplit(const Workload& workload, Duration work_per_transaction) {
    if (work_per_transaction == Duration::zero()) return;
    if (const double weight = workload.mean_weight(); weight > 0)
        ns_per_weight_ = static_cast<double>(work_per_transaction.count()) / weight;
    else
        unweighted_ = work_per_transaction;
}

Duration WorkSplit::of(const step::Compute& step) const {
    // Rounded, since a transaction may have thousands of small shares.
    return step.time + Duration(std::llrint(step.weight * ns_per_weight_));
}

Duration WorkSplit::of(const Transaction& transaction) const {
    Duration work = unweighted_;
    for (const Step& step : transaction.steps)
        if (const auto* compute = std::get_if<step::Compute>(&step)) work += of(*compute);
    return work;
}

bool has_timed_work(const Workload& workload) {
    return any_step_run(workload, [](const Step& step) {
        const auto* compute = std::get_if<step::Compute>(&step);
        return compute != nullptr && compute->time > Duration::zero();
    });
}

}
