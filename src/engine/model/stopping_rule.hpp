#pragma once

#include "sample.hpp"

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

// A rough run only bounds a range, or times a small part of a result.
enum class Precision : std::uint8_t { fine, rough };

// Says when a run whose length is not given has been measured for long enough.
class StoppingRule {
public:
    // `round` is the number of transactions in which the average backend completes one. It does not
    // wait for the groups that are `held` back.
    StoppingRule(const Workload& workload, const Cluster& cluster, const Machine& machine,
                 double round, Precision precision, std::vector<bool> held = {});

    // The rate is known well enough, or more effort is not worth it.
    bool is_met(const Series& measured);
    // Why the rate may be off by more than its standard error, if something rare that could decide
    // it has not been seen often. Otherwise empty.
    std::string_view doubt(const Series& measured) const;
    // Whether `measured` has enough rounds for its batches to be alike in a steady state.
    bool can_judge(const Series& measured) const;

    // Until the last group has run for as long as it had to wait.
    Duration least_time() const { return 2 * last_start_; }

private:
    bool has_seen_every_transaction(const Series& measured) const;
    bool has_one_queue(const Series& measured) const;
    bool could_miss_convoys(const Series& measured) const;
    bool could_miss_deadlocks(const Series& measured) const;
    bool has_waited_for(std::string_view type) const;

    const Workload& workload_;
    const Cluster& cluster_;
    const Machine& machine_;
    double round_;
    Precision precision_;
    std::vector<bool> held_;
    bool may_deadlock_;
    Duration last_start_{};
    std::uint64_t next_look_ = 0; // In effort.
};

}
