#pragma once

#include "numbering.hpp"
#include "visit.hpp"

#include <random>

namespace pgcontend::server {

// Takes samples, each in one round trip, and paces each kind of question by what it costs.
class Sampler {
public:
    // `time` is how long the watch is to last.
    Sampler(Connection& connection, observe::Recording& recording, Numbering& numbering,
            Oid database, Duration time);

    Allowance::Clock::time_point next_due() const { return activity_.due(); }
    // Adds one to the recording. Throws ServerError, and may be called again after that.
    void sample();

    // For whatever else reads pg_locks.
    Allowance& looks() { return looks_; }

private:
    // Sessions that wait for a lock, and whom to ask pg_blocking_pids() about in place of each.
    using Deputies = std::map<observe::Pid, observe::Pid>;

    void weigh_first_look();
    Deputies choose_deputies() const;
    void take(bool with_look, const Deputies& deputies);
    void read_sessions(const Rows& rows, observe::Sample& sample);
    void read_blockers(const Rows& rows, const Deputies& deputies, observe::Sample& sample);
    void mark_steady(const Rows& after, observe::Sample& sample) const;
    void read_counters(const Rows& rows, observe::Sample& sample);
    void pace(Duration cost, std::size_t rows_kept);

    Connection& connection_;
    observe::Recording& recording_;
    Numbering& numbering_;
    Oid database_;
    Duration time_;

    Allowance activity_;
    Allowance looks_;
    Allowance blockers_;
    std::array<Duration, 3> recent_costs_{};
    std::minstd_rand jitter_;

    std::array<double, 2> first_counts_{};
    std::map<observe::Pid, std::string> identities_; // Of the sessions in the latest sample.
};

}
