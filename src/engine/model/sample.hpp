#pragma once

#include "pgcontend/platform/scheduler.hpp"

#include <optional>
#include <vector>

namespace pgcontend {

// How far a modelled run has got. Transactions are counted from its start, in fractions.
struct Sample {
    Instant time;
    double progress = 0;
    double failed = 0;
    std::uint64_t effort = 0;
    Instant oldest_due = never; // Of the transactions under way.
};

// A run's commits over time, and what they show of its rate.
class Series {
public:
    explicit Series(const Sample& first) : samples_{first} {}

    void add(const Sample& sample);
    const Sample& first() const { return samples_.front(); }
    const Sample& last() const { return samples_.back(); }

    Duration time() const { return last().time - first().time; }
    double transactions() const { return last().progress - first().progress; }
    std::uint64_t effort() const { return last().effort - first().effort; }

    double rate() const;
    // The standard error of the rate, over the rate, from batches of equal time. Nothing if
    // nothing commits.
    std::optional<double> relative_error() const;
    // Whether the two halves differ by more than their batches' scatter explains, and by enough to
    // matter.
    bool is_drifting() const;

private:
    std::vector<double> batch_rates() const;
    double commits_at(Instant time) const;

    std::vector<Sample> samples_;
    std::uint64_t spacing_ = 0; // The least effort between those that are kept.
};

}
