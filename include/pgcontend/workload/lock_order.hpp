#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// False if the transactions that are run take their conflicting locks in one order, and so can
// never deadlock. True may be a false alarm.
bool may_deadlock(const Workload& workload);

}
