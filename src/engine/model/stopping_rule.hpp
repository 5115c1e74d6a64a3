#pragma once

#include "pgcontend/backend/cluster.hpp"

namespace pgcontend {

// How far a modelled run has got.
struct Sample {
    Instant time;
    double progress = 0; // Transactions, by all backends.
    std::uint64_t accesses = 0;
};

double rate_between(const Sample& from, const Sample& to);

// Says when a run whose length is not given has been measured for long enough.
class StoppingRule {
public:
    // `start` is the end of warm-up.
    StoppingRule(const Workload& workload, const Cluster& cluster, const Sample& start);

    void add(const Sample& sample) { samples_.push_back(sample); }

    // The rate is known well enough, or more effort is not worth it.
    bool is_met() const;
    // A rare transaction, such as DDL, may decide the outcome.
    bool has_seen_everything() const;
    // Until the last group has run for as long as it had to wait.
    Duration least_time() const { return 2 * last_start_; }

private:
    const Workload& workload_;
    const Cluster& cluster_;
    Duration last_start_{};
    std::vector<Sample> samples_;
};

}
