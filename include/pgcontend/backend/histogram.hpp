#pragma once

#include "pgcontend/config/units.hpp"

#include <array>
#include <cstdint>

namespace pgcontend {

// Durations in logarithmic buckets, each at most 1/16 wider than its lower edge. It has a fixed
// size and no pointers, so it can live in the segment.
class Histogram {
public:
    void record(Duration time);
    Histogram& operator+=(const Histogram& other);

    std::uint64_t count() const { return count_; }
    // Exact. Zero when nothing was recorded, as are percentiles.
    Duration mean() const;
    Duration max() const { return max_; }
    // Interpolated within its bucket; `fraction` is in [0, 1].
    Duration percentile(double fraction) const;

private:
    static constexpr unsigned precision_bits = 4;
    static constexpr unsigned range_bits = 47; // 39 hours.

    std::array<std::uint64_t, (range_bits - precision_bits + 1) << precision_bits> buckets_{};
    std::uint64_t count_ = 0;
    double sum_ns_ = 0;
    Duration min_{};
    Duration max_{};
};

}
