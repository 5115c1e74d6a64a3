#include "pgcontend/backend/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace pgcontend {

namespace {

// A live or damaged segment may yield any double, and not every one converts.
Duration to_duration(double ns) {
    return Duration(ns >= 0 && ns < 0x1p62 ? std::llround(ns) : 0);
}

}

// A bucket's number is a small float: how far the time was shifted, then its leading bits.
void Histogram::record(Duration time) {
    const auto ns = static_cast<std::uint64_t>(
        std::clamp<Duration::rep>(time.count(), 0, (Duration::rep{1} << range_bits) - 1));
    const auto shift = static_cast<unsigned>(std::bit_width(ns >> (precision_bits + 1)));
    ++buckets_[(shift << precision_bits) + (ns >> shift)];
    min_ = count_ == 0 ? time : std::min(min_, time);
    max_ = std::max(max_, time);
    sum_ns_ += static_cast<double>(time.count());
    ++count_;
}

Histogram& Histogram::operator+=(const Histogram& other) {
    if (other.count_ == 0) return *this;
    for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket)
        buckets_[bucket] += other.buckets_[bucket];
    min_ = count_ == 0 ? other.min_ : std::min(min_, other.min_);
    max_ = std::max(max_, other.max_);
    sum_ns_ += other.sum_ns_;
    count_ += other.count_;
    return *this;
}

Duration Histogram::mean() const {
    return count_ == 0 ? Duration::zero() : to_duration(sum_ns_ / static_cast<double>(count_));
}

Duration Histogram::percentile(double fraction) const {
    double rank = fraction * static_cast<double>(count_);
    for (unsigned bucket = 0; bucket < buckets_.size(); ++bucket) {
        const auto count = static_cast<double>(buckets_[bucket]);
        if (count == 0 || rank > count) {
            rank -= count;
            continue;
        }
        const unsigned shift = std::max(bucket >> precision_bits, 1U) - 1;
        const double leading = bucket - (shift << precision_bits) + rank / count;
        const Duration estimate = to_duration(std::ldexp(leading, static_cast<int>(shift)));
        return std::min(std::max(estimate, min_), max_);
    }
    return max_;
}

}
