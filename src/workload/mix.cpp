#include "pgcontend/workload/mix.hpp"

#include <set>

namespace pgcontend {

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
