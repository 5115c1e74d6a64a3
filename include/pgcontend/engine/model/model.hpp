// The model engine: the simulated kernel on a modelled machine, in virtual time.
#pragma once

#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/workload.hpp"

#include <atomic>
#include <functional>

namespace pgcontend {

inline constexpr std::uint32_t max_modelled_backends = 10'000;

// Runs that differ only in their clients or their rate.
struct Curve {
    Machine machine;
    std::vector<Settings> points;
    // Changes the workload of each point once it is loaded, for a what-if. May be empty.
    std::function<void(Workload&)> adapt = {};
};

// Whether the model may try several placements of the OIDs, or takes them as known.
bool varies_oids(const Settings& settings);

// Its functions are called from any thread, but one call at a time.
struct ModelObserver {
    // Once this is set, the runs under way end with what they have, and no other begins.
    const std::atomic<bool>* interrupted = nullptr;
    std::function<void(std::size_t done, std::size_t total)> on_simulation = {};
    // In virtual time, for the middle OID placement. Runs then go one after another.
    Duration progress_interval{};
    std::function<void(const Totals& before, const Totals& now)> on_progress = {};
};

// A result for each point of each curve, the same for the same seed however many of the host's
// cores share the work. With single_client_tps, a curve's first point decides the work of all.
// After an interrupt, the points that have no result are left out. Throws InputError.
std::vector<std::vector<Result>> predict(const std::vector<Curve>& curves,
                                         const ModelObserver& observer = {});

// For each curve, the time that a transaction of its first point takes with one client and no
// work_per_transaction. The rest of 1 / single_client_tps is that work.
std::vector<Duration> predict_bare_time(const std::vector<Curve>& curves);

}
