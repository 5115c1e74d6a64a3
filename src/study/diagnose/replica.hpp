// The traffic as a workload. By Little's law, what a transaction spends on something is the average
// number of sessions seen at it, divided by the transaction's rate.
#pragma once

#include "contention.hpp"
#include "pgcontend/config/settings.hpp"

namespace pgcontend::diagnosis {

using Variables = std::map<std::string, std::string>;

inline constexpr const char* workload_file_name = "traffic.workload";

// What samples cannot show directly.
struct Unknowns {
    // The share of the time with no wait event that is computing, and not waiting for a CPU.
    double cpu_share = 1;
    Duration flush_time{};
    // How much longer than on our machine a waiter takes to run once it is woken.
    Duration wake_delay{};
    // By hotspot. At 1 its shares are as found, at 0 nothing is hot, and at 2 one row gets all.
    std::vector<double> heat = {};
};

// The server's settings that the model has too, by our keys.
Variables modelled_settings(const Recording& recording);
Settings resolve_variables(const Variables& variables);

class Replica {
public:
    // Unless `is_flat_out`, transactions arrive at random at their measured rate.
    Replica(const Recording& recording, const Measures& measures, const Relations& relations,
            const Traffic& traffic, const Contention& contention, bool is_flat_out);

    bool is_flat_out() const { return is_flat_out_; }
    Unknowns first_guess() const;

    Workload workload(const Unknowns& unknowns) const;
    Variables variables(const Unknowns& unknowns) const;
    // Both of those, ready for the model.
    Settings settings(const Unknowns& unknowns) const;

private:
    const Recording& recording_;
    const Traffic& traffic_;
    const Contention& contention_;
    bool is_flat_out_;
    Workload as_seen_;
};

}
