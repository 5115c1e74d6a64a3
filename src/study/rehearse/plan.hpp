#pragma once

#include "estimate.hpp"

namespace pgcontend::rehearse {

struct Plan {
    Migration migration; // Its workload is the stage's, with the migration as the last group.
    std::vector<std::string> notes;
};

// Turns a trace into steps. It adds relations to the stage, and steps to its traffic.
Plan plan_migration(Stage& stage, const Estimates& estimates, std::uint32_t retries,
                    const Request& request);

// How long a transaction takes when nothing is in its way.
Duration own_time_of(const Workload& workload, const Transaction& transaction);

}
