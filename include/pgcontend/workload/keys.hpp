#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pgcontend {

// A transaction has this many keys, each in [0, 1). Key 0 picks relations, pages and ids, and a row
// step says which key picks its row.
inline constexpr std::uint8_t max_keys = 32;

// How often each of `values` equal parts of [0, 1) is drawn. The skewed kinds are pgbench's.
struct KeyDistribution {
    enum class Kind : std::uint8_t {
        uniform,
        zipf,
        gaussian,
        exponential,
        listed,
        per_client, // Not random: the client's number, modulo `values`.
    };

    std::string name;
    Kind kind = Kind::uniform;
    std::uint32_t values = 1;
    double parameter = 0;
    // The shares of the first values. What they leave is spread evenly over those from `rest` on.
    std::vector<double> frequencies = {};
    std::uint32_t rest = 0;

    bool operator==(const KeyDistribution&) const = default;
};

}
