#pragma once

#include <cmath>
#include <cstdint>

namespace pgcontend {

// SplitMix64 (Steele, Lea and Flood). Unlike <random>, it fits in the segment, and a seed gives the
// same numbers under every standard library.
class Random {
public:
    Random() = default;
    // Streams of one seed are unrelated to each other.
    explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
        : state_(mix(mix(seed) + stream)) {}

    std::uint64_t next() { return mix(state_ += 0x9E3779B97F4A7C15); }
    // In [0, 1).
    double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
    std::uint32_t below(std::uint32_t bound) {
        return static_cast<std::uint32_t>(((next() >> 32) * bound) >> 32);
    }
    bool chance(double probability) { return fraction() < probability; }
    double exponential(double mean) { return -mean * std::log1p(-fraction()); }

    static constexpr std::uint64_t mix(std::uint64_t bits) {
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
        return bits ^ (bits >> 31);
    }

private:
    std::uint64_t state_ = 0;
};

}
