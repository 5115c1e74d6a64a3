#include "key_spread.hpp"

#include <algorithm>
#include <cmath>

namespace pgcontend::capture {
namespace {

constexpr std::size_t max_hot_rows = 64;
constexpr std::size_t max_rest_keys = 512;
constexpr double least_hot_count = 4; // Fewer sightings are too likely to be luck.

double total_of(const KeyCounts& counts) {
    double total = 0;
    for (const auto& [key, count] : counts)
        total += count;
    return total;
}

// The number of equally likely rows among which as many pairs of draws would be equal.
std::optional<double> equivalent_values(const KeyCounts& counts, double misses) {
    const double draws = total_of(counts) + misses;
    double equal_pairs = 0;
    for (const auto& [key, count] : counts)
        equal_pairs += count * (count - 1);
    if (equal_pairs == 0) return std::nullopt;
    return draws * (draws - 1) / equal_pairs;
}

// Skewed draws show more different keys than even ones that meet as often.
bool is_even(const KeyCounts& counts, double misses) {
    const std::optional<double> values = equivalent_values(counts, misses);
    if (!values) return true;
    const double draws = total_of(counts) + misses;
    const double expected = -*values * std::expm1(-draws / *values);
    return static_cast<double>(counts.size()) + misses <= expected * (1.01 + 1 / std::sqrt(draws));
}

}

KeySpread spread_of(const KeyCounts& counts, double misses, double unseen) {
    KeySpread spread;
    KeyCounts rest = counts;
    const bool even = is_even(counts, misses);
    if (!even) {
        std::vector<std::pair<RowKey, double>> commonest(counts.begin(), counts.end());
        std::ranges::stable_sort(commonest, std::greater{}, &std::pair<RowKey, double>::second);
        commonest.resize(std::min(commonest.size(), max_hot_rows));
        const double draws = total_of(counts) + misses;
        for (const auto& [key, count] : commonest) {
            if (count < least_hot_count) break;
            spread.hot[key] = count / draws;
            rest.erase(key);
        }
    }
    if (rest.empty() && misses == 0) return spread;

    spread.rest = thinned(rest);
    const auto different = static_cast<double>(rest.size());
    spread.values = equivalent_values(rest, misses).value_or(std::max(unseen, different));
    // Where every key came up many times, their number is known exactly.
    constexpr double many = 5;
    if (even && misses == 0 && total_of(rest) >= many * different) spread.values = different;
    spread.values = std::max(std::round(spread.values), 1.0);
    return spread;
}

std::vector<RowKey> thinned(const KeyCounts& counts) {
    const std::size_t stride = (counts.size() + max_rest_keys - 1) / max_rest_keys;
    std::vector<RowKey> keys;
    for (std::size_t at = 0; const auto& [key, count] : counts) {
        if (at % stride == 0 || at + 1 == counts.size()) keys.push_back(key);
        ++at;
    }
    return keys;
}

double chance_of_meeting(const KeyCounts& a, const KeyCounts& b) {
    double pairs = 0;
    for (const auto& [key, count] : a)
        if (const auto other = b.find(key); other != b.end()) pairs += count * other->second;
    return pairs > 0 ? pairs / (total_of(a) * total_of(b)) : 0;
}

}
