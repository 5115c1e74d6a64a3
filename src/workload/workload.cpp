#include "pgcontend/workload/workload.hpp"

#include "pgcontend/workload/mix.hpp"

namespace pgcontend {
namespace {

double compute_weight(const Transaction& transaction) {
    double weight = 0;
    for (const auto& step : transaction.steps)
        if (const auto* compute = std::get_if<step::Compute>(&step)) weight += compute->weight;
    return weight;
}

}

double ClientGroup::total_weight() const {
    double total = 0;
    for (const WeightedTransaction& entry : mix)
        total += entry.weight;
    return total;
}

std::uint32_t Workload::clients() const {
    std::uint32_t total = 0;
    for (const auto& group : groups)
        total += group.clients;
    return total;
}

double Workload::mean_weight() const {
    const std::vector<double> shares = transaction_shares(*this);
    double mean = 0;
    for (std::size_t number = 0; number < shares.size(); ++number)
        mean += shares[number] * compute_weight(transactions[number]);
    return mean;
}

}
