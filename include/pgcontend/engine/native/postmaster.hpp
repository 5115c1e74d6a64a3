// The native engine: forked backends over a shared memory segment.
#pragma once

#include "pgcontend/stats/result.hpp"

#include <functional>
#include <string>

namespace pgcontend {

// For a run that gives neither `time` nor `transactions`.
inline constexpr Duration default_native_time = std::chrono::seconds(2);

struct NativeOptions {
    std::string segment_name; // Empty: a unique one.

    Duration progress_interval{}; // Zero: never.
    std::function<void(const Totals& before, const Totals& now)> on_progress;
};

// Throws the InputError that run_native() would throw for the workload or the connection limit.
void check_native(const Settings& settings);

// Makes this process, which must have one thread, the postmaster of one run. SIGINT, SIGTERM and
// SIGHUP end it early, with the results so far. Throws InputError before anything is forked, and
// std::runtime_error if the run fails. No process or segment outlives the call.
Result run_native(Settings settings, const NativeOptions& options = {});

}
