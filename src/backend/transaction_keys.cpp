#include "pgcontend/backend/transaction_keys.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace pgcontend {
namespace {

// Rejection-inversion (Hörmann and Derflinger, 1996): the density x^-s covers the steps, and its
// integral can be inverted. Unlike pgbench's method, it allows exponents of 1 and below.
std::uint32_t draw_zipf(std::uint32_t values, double exponent, Random& random) {
    const double power = 1 - exponent;
    const bool is_harmonic = std::abs(power) < 1e-9;
    const auto area = [&](double x) {
        return is_harmonic ? std::log(x) : std::expm1(power * std::log(x)) / power;
    };
    const double low = area(1.5) - 1;
    const double high = area(values + 0.5);
    for (;;) {
        const double point = low + (high - low) * random.fraction();
        const double x = std::exp(is_harmonic ? point : std::log1p(power * point) / power);
        const double rank = std::clamp(std::round(x), 1.0, static_cast<double>(values));
        if (point >= area(rank + 0.5) - std::pow(rank, -exponent))
            return static_cast<std::uint32_t>(rank) - 1;
    }
}

// A normal curve that is cut off at `deviations` either side, as a fraction.
double draw_gaussian(double deviations, Random& random) {
    for (;;) {
        const double radius = std::sqrt(2 * random.exponential(1));
        const double normal = radius * std::sin(2 * std::numbers::pi * random.fraction());
        if (std::abs(normal) < deviations) return (normal + deviations) / (2 * deviations);
    }
}

}

TransactionKeys::TransactionKeys(const Workload& workload)
    : distributions_(workload.distributions) {
    for (const KeyDistribution& distribution : distributions_) {
        std::vector<double>& shares = running_shares_.emplace_back(distribution.frequencies);
        std::partial_sum(shares.begin(), shares.end(), shares.begin());
    }
}

void TransactionKeys::draw(const step::DrawKey& step, Random& random) {
    if (!step.distribution) return set(step.key, random.fraction());
    const double values = distributions_[*step.distribution].values;
    const auto is_taken = [&](std::uint32_t value) {
        for (std::uint8_t lower = 0; lower < step.key; ++lower)
            if (sources_[lower] == step.distribution &&
                static_cast<std::uint32_t>(keys_[lower] * values) == value)
                return true;
        return false;
    };
    std::uint32_t value = draw_value(*step.distribution, random);
    // There may be no other value to draw.
    for (int tries = 1000; step.distinct && tries > 0 && is_taken(value); --tries)
        value = draw_value(*step.distribution, random);
    // The middle of its part, so that a value means the same row and page each time.
    keys_[step.key] = (value + 0.5) / values;
    sources_[step.key] = step.distribution;
}

void TransactionKeys::sort(const step::SortKeys& step) {
    std::sort(keys_.begin() + step.first, keys_.begin() + step.last + 1);
}

std::uint32_t TransactionKeys::draw_value(std::uint16_t distribution, Random& random) const {
    const KeyDistribution& from = distributions_[distribution];
    const auto at = [&](double fraction) {
        return std::min(static_cast<std::uint32_t>(fraction * from.values), from.values - 1);
    };
    using enum KeyDistribution::Kind;
    switch (from.kind) {
    case uniform:
        return random.below(from.values);
    case zipf:
        return draw_zipf(from.values, from.parameter, random);
    case gaussian:
        return at(draw_gaussian(from.parameter, random));
    case exponential:
        return at(-std::log1p(std::expm1(-from.parameter) * random.fraction()) / from.parameter);
    case per_client:
        return client % from.values;
    case listed:
        break;
    }
    const std::vector<double>& shares = running_shares_[distribution];
    const bool has_rest = from.rest < from.values;
    const double point = random.fraction() * (has_rest ? 1 : shares.back());
    const auto place = std::ranges::upper_bound(shares, point);
    if (place != shares.end()) return static_cast<std::uint32_t>(place - shares.begin());
    return has_rest ? from.rest + random.below(from.values - from.rest) : from.values - 1;
}

}
