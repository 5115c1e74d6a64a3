#include "pgcontend/backend/demand.hpp"

#include <numeric>
#include <set>

namespace pgcontend {

std::vector<double> transaction_shares(const Workload& workload) {
    std::vector<double> shares(workload.transactions.size());
    for (const ClientGroup& group : workload.groups) {
        double total = 0;
        for (const WeightedTransaction& entry : group.mix)
            total += entry.weight;
        for (const WeightedTransaction& entry : group.mix)
            shares[entry.transaction] += group.clients * entry.weight / total;
    }
    if (const double total = std::reduce(shares.begin(), shares.end()); total > 0)
        for (double& share : shares)
            share /= total;
    return shares;
}

std::vector<std::uint32_t> working_tenants(const Workload& workload) {
    std::set<std::uint32_t> tenants;
    std::uint32_t number = 0;
    for (const ClientGroup& group : workload.groups)
        for (const std::uint32_t end = number + group.clients; number < end; ++number)
            if (!group.mix.empty()) tenants.insert(workload.tenants.of_client(number));
    return {tenants.begin(), tenants.end()};
}

}
