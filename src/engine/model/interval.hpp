// How sure a prediction is.
#pragma once

#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/stats/result.hpp"

namespace pgcontend {

// As Machine::calm_error is. It grows with the share of the run's time that went to contention.
double model_error_of(const Result& result, const Machine& machine);

// Sets tps_interval and model_error, from that and the run's tps_range and standard error.
void set_interval(Result& result, const Machine& machine);

}
