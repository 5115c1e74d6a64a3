#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend::advising {

// Why advice on this workload may not hold for the real one.
std::vector<std::string> cautions_about(const Workload& workload);

}
