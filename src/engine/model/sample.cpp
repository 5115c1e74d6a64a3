#include "sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace pgcontend {
namespace {

constexpr int batches = 12;
constexpr std::size_t most_samples = 8192;

double commits(const Sample& sample) {
    return sample.progress - sample.failed;
}

struct Mean {
    explicit Mean(std::span<const double> values) {
        const auto count = static_cast<double>(values.size());
        value = std::reduce(values.begin(), values.end()) / count;
        for (const double one : values)
            variance += (one - value) * (one - value) / (count * (count - 1));
    }

    double value;
    double variance = 0; // Of the mean.
};

}

void Series::add(const Sample& sample) {
    if (samples_.size() > 1 && last().effort - samples_.end()[-2].effort < spacing_)
        samples_.pop_back();
    if (samples_.size() == most_samples) {
        for (std::size_t kept = 1; kept < most_samples / 2; ++kept)
            samples_[kept] = samples_[2 * kept];
        samples_.resize(most_samples / 2);
        spacing_ = effort() / samples_.size();
    }
    samples_.push_back(sample);
}

double Series::rate() const {
    return time() > Duration::zero()
               ? std::max(commits(last()) - commits(first()), 0.0) / to_seconds(time())
               : 0;
}

std::optional<double> Series::relative_error() const {
    if (rate() == 0) return std::nullopt;
    return std::sqrt(Mean(batch_rates()).variance) / rate();
}

bool Series::is_drifting() const {
    if (rate() == 0) return false;
    const std::vector<double> rates = batch_rates();
    const Mean early{std::span(rates).first(batches / 2)};
    const Mean late{std::span(rates).last(batches / 2)};
    // The early half's own scatter may be the drift, so the late half's stands for both.
    const double noise = 3.5 * std::sqrt(2 * late.variance);
    return std::abs(late.value - early.value) > std::max(noise, 0.03 * rate());
}

std::vector<double> Series::batch_rates() const {
    const auto edge = [&](int batch) {
        return commits_at(first().time + time() * batch / batches);
    };
    std::vector<double> rates;
    for (int batch = 0; batch < batches; ++batch)
        rates.push_back((edge(batch + 1) - edge(batch)) * batches / to_seconds(time()));
    return rates;
}

double Series::commits_at(Instant time) const {
    const auto after = std::ranges::upper_bound(samples_, time, {}, &Sample::time);
    if (after == samples_.end()) return commits(last());
    const Sample& before = after[-1];
    return std::lerp(commits(before), commits(*after),
                     to_seconds(time - before.time) / to_seconds(after->time - before.time));
}

}
