#pragma once

#include "pgcontend/engine/model/machine.hpp"

#include <optional>

namespace pgcontend {

// The cycle_ns at which `machine` runs a few transactions as fast as this host does, if there is
// one. It forks. Throws std::runtime_error.
std::optional<double> fit_cycle_ns(Machine machine);

}
