#include "pgcontend/workload/mix.hpp"

#include <map>
#include <set>

namespace pgcontend {
namespace {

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
        if (std::holds_alternative<step::DrawKey>(step)) ++key_number;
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
        clients += group.mix.empty() ? 0 : group.clients;
    return clients;
}

std::vector<std::uint32_t> working_tenants(const Workload& workload) {
    std::set<std::uint32_t> tenants;
    std::uint32_t number = 0;
    for (const ClientGroup& group : workload.groups)
        for (const std::uint32_t end = number + group.clients; number < end; ++number)
            if (!group.mix.empty()) tenants.insert(workload.tenants.of_client(number));
    return {tenants.begin(), tenants.end()};
}

std::vector<double> transaction_shares(const Workload& workload) {
    const double working = working_clients(workload);
    std::vector<double> shares(workload.transactions.size());
    for (const ClientGroup& group : workload.groups) {
        const double weights = group.total_weight();
        for (const WeightedTransaction& entry : group.mix)
            if (entry.weight > 0)
                shares[entry.transaction] += group.clients * entry.weight / (weights * working);
    }
    return shares;
}

std::optional<Coverage> coverage_of(const Workload& workload) {
    const bool writes = any_step_run(workload, [](const Step& step) {
        if (const auto* read = std::get_if<step::Read>(&step)) return read->write;
        const auto* lock = std::get_if<step::Lock>(&step);
        return lock != nullptr && lock->target.type == LockTagType::relation &&
               (lock->mode == LockMode::row_exclusive || lock->mode == LockMode::row_share);
    });
    if (!writes) return workload.coverage;
    Coverage coverage = workload.coverage.value_or(Coverage{1, 1, {}});
    coverage.missing.push_back(
        {Gap::Kind::writes, "the row locks and commits of its writes, which are not simulated"});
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

Duration mean_own_time(const Workload& workload) {
    const std::vector<double> shares = transaction_shares(workload);
    double seconds = 0;
    for (std::size_t number = 0; number < shares.size(); ++number)
        for (const Step& step : workload.transactions[number].steps) {
            if (const auto* compute = std::get_if<step::Compute>(&step))
                seconds += shares[number] * to_seconds(compute->time);
            if (const auto* sleep = std::get_if<step::Sleep>(&step))
                seconds += shares[number] * to_seconds(sleep->time);
        }
    for (const ClientGroup& group : workload.groups)
        if (!group.mix.empty())
            seconds += to_seconds(group.think_time) * group.clients / working_clients(workload);
    return from_seconds(seconds);
}

bool has_timed_work(const Workload& workload) {
    return any_step_run(workload, [](const Step& step) {
        const auto* compute = std::get_if<step::Compute>(&step);
        return compute != nullptr && compute->time > Duration::zero();
    });
}

}
