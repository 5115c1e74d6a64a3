#pragma once

#include <string>
#include <vector>

namespace pgcontend {

// The parameters of PostgreSQL 15 to 19 that are not also our settings: sorted, in lower case.
const std::vector<std::string>& postgres_parameters();

}
