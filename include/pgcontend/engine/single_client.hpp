#pragma once

#include "pgcontend/stats/result.hpp"

#include <functional>

namespace pgcontend {

// One run under some engine.
using Runner = std::function<Result(const Settings&)>;

// The work_per_transaction at which one client reaches settings.single_client_tps, found by a few
// short runs. Nothing if one of them was interrupted. Throws InputError if the rate is out of
// reach.
std::optional<Duration> solve_work_per_transaction(const Settings& settings, const Runner& run);

}
