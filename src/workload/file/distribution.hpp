#pragma once

#include "pgcontend/workload/directive.hpp"
#include "pgcontend/workload/keys.hpp"

#include <string>

namespace pgcontend::workload_file {

// What follows the name in a `distribution` line.
KeyDistribution read_distribution(std::string name, Directive& directive);
// The whole line.
std::string write_distribution(const KeyDistribution& distribution);

}
