#include "stopping_rule.hpp"

#include "pgcontend/stats/result.hpp"

#include <cmath>

namespace pgcontend {

namespace {

// Effort is counted in shared memory accesses.
constexpr std::uint64_t least_accesses = 1'500'000;
constexpr std::uint64_t enough_accesses = 8'000'000;
constexpr std::uint64_t most_accesses = 400'000'000; // For a rare transaction to be seen.
constexpr double stable_error = 0.007;
constexpr std::uint64_t least_of_each_transaction = 10;

// The standard error of the rate, over the rate, from the means of a few batches.
double relative_error(const std::vector<Sample>& samples) {
    constexpr std::size_t batches = 8;
    if (samples.size() <= batches) return HUGE_VAL;
    const double mean = rate_between(samples.front(), samples.back());
    const auto edge = [&](std::size_t batch) {
        return samples[batch * (samples.size() - 1) / batches];
    };
    double squares = 0;
    for (std::size_t batch = 0; batch < batches; ++batch)
        squares += std::pow(rate_between(edge(batch), edge(batch + 1)) - mean, 2);
    return mean > 0 ? std::sqrt(squares / (batches * (batches - 1))) / mean : HUGE_VAL;
}

}

double rate_between(const Sample& from, const Sample& to) {
    return quotient(to.progress - from.progress, to_seconds(to.time - from.time));
}

StoppingRule::StoppingRule(const Workload& workload, const Cluster& cluster, const Sample& start)
    : workload_(workload), cluster_(cluster), samples_{start} {
    for (const ClientGroup& group : workload.groups)
        last_start_ = std::max(last_start_, group.start.value_or(Duration::zero()));
}

bool StoppingRule::is_met() const {
    const std::uint64_t accesses = samples_.back().accesses - samples_.front().accesses;
    if (accesses < least_accesses) return false;
    if (!has_seen_everything()) return accesses >= most_accesses;
    return accesses >= enough_accesses || relative_error(samples_) < stable_error;
}

bool StoppingRule::has_seen_everything() const {
    if (samples_.back().time - samples_.front().time < least_time()) return false;
    if (workload_.groups.size() == 1 && workload_.groups.front().mix.size() == 1) return true;
    for (std::uint32_t index = 0; index < workload_.groups.size(); ++index) {
        const std::vector<WeightedTransaction>& mix = workload_.groups[index].mix;
        double rarest = HUGE_VAL;
        for (const WeightedTransaction& entry : mix)
            if (entry.weight > 0) rarest = std::min(rarest, entry.weight);
        if (!mix.empty() && static_cast<double>(cluster_.transactions_ended(index)) * rarest <
                                least_of_each_transaction * workload_.groups[index].total_weight())
            return false;
    }
    return true;
}

}
