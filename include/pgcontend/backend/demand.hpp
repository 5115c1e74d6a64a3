// What the clients will ask for, as far as that is known before a run.
#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// How often each transaction runs, as a share of all, if all take equally long.
std::vector<double> transaction_shares(const Workload& workload);

// The tenants that have a client which is not idle, in order.
std::vector<std::uint32_t> working_tenants(const Workload& workload);

}
