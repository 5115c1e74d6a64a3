#include "least_error.hpp"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

namespace pgcontend {
namespace {

// The scatter of real runs, beyond which an error stops counting as its square.
constexpr double usual_error = 0.1;
// The bounds lie so many standard deviations from their middle.
constexpr double deviations_to_bound = 1.5;

struct Problem {
    const std::vector<Unknown>& unknowns;
    const std::vector<LinearError>& errors;
};

double cost_of(unsigned count, const double* values, double* gradient, void* data) {
    const auto& [unknowns, errors] = *static_cast<const Problem*>(data);
    std::vector<double> slopes(count);
    double cost = 0;
    for (std::size_t index = 0; index < count; ++index) {
        const Unknown& unknown = unknowns[index];
        const double deviation = (unknown.high - unknown.low) / 2 / deviations_to_bound;
        const double distance = (values[index] - (unknown.low + unknown.high) / 2) / deviation;
        cost += distance * distance / 2;
        slopes[index] = distance / deviation;
    }
    for (const LinearError& error : errors) {
        double value = error.value;
        for (const auto& [index, slope] : error.slopes)
            value += slope * (values[index] - unknowns[index].value);
        const double size = std::hypot(1, value / usual_error);
        cost += size - 1;
        for (const auto& [index, slope] : error.slopes)
            slopes[index] += slope * value / (usual_error * usual_error * size);
    }
    if (gradient != nullptr) std::ranges::copy(slopes, gradient);
    return cost;
}

}

std::vector<double> least_error(const std::vector<Unknown>& unknowns,
                                const std::vector<LinearError>& errors, double reach) {
    std::vector<double> values;
    std::vector<double> lows;
    std::vector<double> highs;
    for (const auto& [value, low, high] : unknowns) {
        values.push_back(std::clamp(value, low, high));
        lows.push_back(std::max(low, values.back() - reach));
        highs.push_back(std::min(high, values.back() + reach));
    }
    if (values.empty()) return values;

    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimiser(
        nlopt_create(NLOPT_LD_MMA, static_cast<unsigned>(values.size())), nlopt_destroy);
    Problem problem{unknowns, errors};
    nlopt_set_min_objective(optimiser.get(), cost_of, &problem);
    nlopt_set_lower_bounds(optimiser.get(), lows.data());
    nlopt_set_upper_bounds(optimiser.get(), highs.data());
    nlopt_set_xtol_abs1(optimiser.get(), 1e-6);
    nlopt_set_maxeval(optimiser.get(), 20'000);
    double cost = 0;
    if (const nlopt_result result = nlopt_optimize(optimiser.get(), values.data(), &cost);
        result < 0 && result != NLOPT_ROUNDOFF_LIMITED)
        throw std::runtime_error("NLopt could not minimise the errors");
    return values;
}

}
