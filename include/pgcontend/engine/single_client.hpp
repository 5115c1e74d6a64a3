#pragma once

#include "pgcontend/stats/result.hpp"

#include <functional>

namespace pgcontend {

// The settings for one client with no work, no fixed rate and no length. It still thinks and
// sleeps. Throws InputError if one client cannot stand for the workload.
Settings one_client_flat_out(const Settings& settings);

// What 1 / single_client_tps leaves over when a transaction takes `bare` as it is. Negative if that
// is too long already.
Duration work_left_by(Duration bare, double single_client_tps);
// Throws the InputError for that case.
[[noreturn]] void refuse_single_client_tps(const Settings& settings, double reachable_tps);

// One run under some engine.
using Runner = std::function<Result(const Settings&)>;

// The work_per_transaction at which one client reaches settings.single_client_tps, found by a few
// short runs. Nothing if one of them was interrupted. Throws InputError if the rate is out of
// reach.
std::optional<Duration> solve_work_per_transaction(const Settings& settings, const Runner& run);

}
