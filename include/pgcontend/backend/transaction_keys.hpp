#pragma once

#include "pgcontend/platform/random.hpp"
#include "pgcontend/workload/workload.hpp"

#include <array>
#include <optional>
#include <vector>

namespace pgcontend {

// The keys of the transaction in hand.
class TransactionKeys {
public:
    explicit TransactionKeys(const Workload& workload);

    double operator[](std::uint8_t key) const { return keys_[key]; }
    // A transaction has key 0 from its start.
    void begin(double first) {
        keys_[0] = first;
        sources_ = {};
    }
    void set(std::uint8_t key, double value) {
        keys_[key] = value;
        sources_[key].reset();
    }
    void draw(const step::DrawKey& step, Random& random);
    void sort(const step::SortKeys& step);

    std::uint32_t client = 0; // Its number, for keys that are the client's own.

private:
    std::uint32_t draw_value(std::uint16_t distribution, Random& random) const;

    const std::vector<KeyDistribution>& distributions_;
    std::vector<std::vector<double>> running_shares_; // Of each distribution's frequencies.
    std::array<double, max_keys> keys_{};
    std::array<std::optional<std::uint16_t>, max_keys> sources_{}; // Each key's distribution.
};

}
