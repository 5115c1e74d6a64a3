#include "pgcontend/workload/mix.hpp"

namespace pgcontend {

std::uint32_t working_clients(const Workload& workload) {
    std::uint32_t clients = 0;
    for (const ClientGroup& group : workload.groups)
        clients += group.mix.empty() ? 0 : group.clients;
    return clients;
}

std::vector<double> shares_of(const Workload& workload) {
    const double working = working_clients(workload);
    std::vector<double> shares(workload.transactions.size());
    for (const ClientGroup& group : workload.groups) {
        double weights = 0;
        for (const WeightedTransaction& entry : group.mix)
            weights += entry.weight;
        for (const WeightedTransaction& entry : group.mix)
            if (entry.weight > 0)
                shares[entry.transaction] += group.clients * entry.weight / (weights * working);
    }
    return shares;
}

bool has_timed_work(const Workload& workload) {
    return any_step_run(workload, [](const Step& step) {
        const auto* compute = std::get_if<step::Compute>(&step);
        return compute != nullptr && compute->time > Duration::zero();
    });
}

}
