#include "measures.hpp"

#include "pgcontend/stats/result.hpp"

#include <algorithm>

namespace pgcontend::diagnosis {
namespace {

constexpr std::size_t most_moments = 60;
constexpr std::size_t least_samples_a_moment = 5;

// Backends report their counts about once a second, so a counter rises in steps. The slope of a
// line through all the samples is far closer than the difference of the first and the last. A
// counter that fell was reset, and that interval is left out.
double growth_per_second(const std::vector<Sample>& samples, double Sample::*counter,
                         double own_share) {
    const auto count = static_cast<double>(samples.size());
    double mean_time = 0;
    for (const Sample& sample : samples)
        mean_time += to_seconds(sample.at) / count;

    double total = 0, covariance = 0, variance = 0;
    for (std::size_t at = 0; at < samples.size(); ++at) {
        if (at > 0) total += std::max(samples[at].*counter - samples[at - 1].*counter, -own_share);
        const double time = to_seconds(samples[at].at) - mean_time;
        covariance += time * total;
        variance += time * time;
    }
    return std::max(quotient(covariance, variance), 0.0);
}

// Each sample rolls back. Those are deducted at once but reported late, which blurs a small count.
double rollbacks_per_second(const Recording& recording) {
    const double own = quotient(recording.samples.size(), to_seconds(recording.length()));
    const double rollbacks = growth_per_second(recording.samples, &Sample::rollbacks, 1);
    return rollbacks > own / 4 ? rollbacks : 0;
}

}

Spent spent_under(const std::string& label) {
    if (label == hidden_flush) return Spent::commit;
    return spent_in(label == no_wait ? "" : label);
}

std::string Measures::top_wait(Spent spent) const {
    const ByWait::value_type* top = nullptr;
    for (const auto& wait : active)
        if (spent_under(wait.first) == spent && (top == nullptr || wait.second > top->second))
            top = &wait;
    return top != nullptr ? top->first : "";
}

Measures measure(const Recording& recording) {
    Measures measures;
    measures.rollbacks_per_s = rollbacks_per_second(recording);
    measures.tps =
        growth_per_second(recording.samples, &Sample::commits, 0) + measures.rollbacks_per_s;

    const std::size_t samples = recording.samples.size();
    const double each = 1 / static_cast<double>(samples);
    const std::size_t per_moment = std::max(samples / most_moments + 1, least_samples_a_moment);
    for (std::size_t number = 0; number < samples; ++number) {
        const Sample& sample = recording.samples[number];
        if (number % per_moment == 0) measures.timeline.push_back({to_seconds(sample.at), {}});
        const std::size_t in_moment = std::min(per_moment, samples - number + number % per_moment);
        measures.connections = std::max(measures.connections, sample.connections);

        const std::vector<Spent> spent = spent_in(recording, sample);
        for (std::size_t at = 0; at < spent.size(); ++at) {
            if (spent[at] == Spent::idle) continue;
            ++measures.busy_sightings;
            measures.sessions[spent[at]] += each;
            measures.busy_elsewhere += sample.sessions[at].is_elsewhere ? each : 0;
            if (spent[at] == Spent::idle_in_transaction) continue;

            std::string label = recording.waits[sample.sessions[at].wait];
            if (label.empty()) label = spent[at] == Spent::commit ? hidden_flush : no_wait;
            measures.active[label] += each;
            measures.timeline.back().active[label] += 1 / static_cast<double>(in_moment);
        }
    }
    return measures;
}

}
