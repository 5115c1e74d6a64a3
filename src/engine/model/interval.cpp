#include "interval.hpp"

#include <cmath>

namespace pgcontend {
namespace {

// Published runs count as contended once they lose this share of their speed-up.
constexpr double contended_share = 0.3;
// A judgement, since a machine that has no curves has no measured error.
constexpr double unvalidated_factor = 1.25;

// Of the time in which backends neither idle nor sleep by choice, nor wait for a CPU.
double contention_in(const Result& result) {
    double waiting = 0;
    for (std::size_t event = 0; event < wait_event_names.size(); ++event)
        if (const std::string_view type = wait_event_names[event].type;
            type != "Client" && type != "Timeout")
            waiting += result.share(result.totals.kernel.waits[event]);
    const auto time_in = [&](std::initializer_list<Activity> activities) {
        double share = 0;
        for (const Activity activity : activities)
            share += result.prediction->time_shares[static_cast<std::size_t>(activity)];
        return share;
    };
    using enum Activity;
    waiting += time_in({cache_lines, spinning, switching});
    if (result.backends > 1) waiting += time_in({memory, files});
    return quotient(waiting, waiting + time_in({work, managers}));
}

// Clients with a rate then get it, however wrong the model's capacity may be.
bool has_room_to_spare(const Result& result, const Machine& machine) {
    const double under_way = result.tps() * to_seconds(result.all_groups().latency.mean());
    return result.prediction->offered_tps && contention_in(result) < contended_share / 3 &&
           failures(result.all_groups()) == 0 &&
           under_way < std::min(result.backends, machine.cores()) / 4.0;
}

}

double model_error_of(const Result& result, const Machine& machine) {
    return std::lerp(machine.calm_error, machine.contended_error,
                     std::min(1.0, contention_in(result) / contended_share)) *
           (machine.validated ? 1 : unvalidated_factor);
}

// The three sources are independent, so their variances add. The outer placements are the
// quantiles 1/2n and 1 - 1/2n of n, which for three lie about one standard deviation out.
void set_interval(Result& result, const Machine& machine) {
    Prediction& prediction = *result.prediction;
    prediction.model_error = model_error_of(result, machine);
    prediction.tps_interval = {};
    if (prediction.tps <= 0) return;
    const double placement_deviations = std::sqrt(std::log(std::max(prediction.placements, 3U)));
    const double model_error = has_room_to_spare(result, machine) ? 0 : prediction.model_error;
    const auto spread_toward = [&](double tps) {
        const double oids = std::log(std::max(tps / prediction.tps, 1e-3)) / placement_deviations;
        return std::exp(interval_deviations *
                        std::hypot(model_error, oids, prediction.standard_error.value_or(0)));
    };
    prediction.tps_interval = {prediction.tps / spread_toward(prediction.tps_range[0]),
                               prediction.tps * spread_toward(prediction.tps_range[1])};
    if (const auto offered = prediction.offered_tps) {
        double& high = prediction.tps_interval[1];
        high = std::max(prediction.tps, model_error == 0 ? *offered : std::min(high, *offered));
    }
}

}
