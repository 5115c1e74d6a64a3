#include "pgcontend/workload/workload.hpp"

namespace pgcontend {
namespace {

double compute_weight(const Transaction& transaction) {
    double weight = 0;
    for (const auto& step : transaction.steps)
        if (const auto* compute = std::get_if<step::Compute>(&step)) weight += compute->weight;
    return weight;
}

}

std::uint32_t Workload::clients() const {
    std::uint32_t total = 0;
    for (const auto& group : groups)
        total += group.clients;
    return total;
}

// How often each group will commit is not known before the run, so every working client counts
// the same.
double Workload::mean_weight() const {
    std::vector<double> weights;
    for (const auto& transaction : transactions)
        weights.push_back(compute_weight(transaction));

    double total = 0;
    double working_clients = 0;
    for (const auto& group : groups) {
        if (group.mix.empty()) continue;
        double weighted = 0;
        double shares = 0;
        for (const auto& entry : group.mix) {
            weighted += entry.weight * weights[entry.transaction];
            shares += entry.weight;
        }
        total += group.clients * weighted / shares;
        working_clients += group.clients;
    }
    return working_clients > 0 ? total / working_clients : 0;
}

}
