#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend::builtin {

// The workload that `settings.workload` names, with one group of `settings.clients` clients.
Workload generate(const Settings& settings);

}
