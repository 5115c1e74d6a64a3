#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// Gives the workload `settings.tenants` copies of its schema, which share no OID. A stride that is
// already set is kept if it is wide enough. Throws InputError if the OIDs would run out.
void add_tenants(Workload& workload, const Settings& settings);

}
