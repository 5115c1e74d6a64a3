#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend::generator {

// The workload that `settings.workload` names, with one group of `settings.clients` clients.
Workload builtin_workload(const Settings& settings);

}
