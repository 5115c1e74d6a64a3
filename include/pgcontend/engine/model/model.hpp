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
    // If not empty, each point's own machine. The work is still solved on `machine`.
    std::vector<Machine> machines = {};
    // For a curve of one point: its result under placements = 1, which is then not run again.
    std::optional<Result> known_middle = {};

    const Machine& machine_at(std::size_t point) const {
        return machines.empty() ? machine : machines[point];
    }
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

// The work outside the managers at which one modelled client reaches single_client_tps and
// planned_tps. Where one of those is not given, the work is as the settings have it.
struct SolvedWork {
    Duration steady{};
    Duration planned{};
    // Set if even no work is too much: what one client reaches then.
    std::optional<double> reachable_tps = {};

    // Puts the work in place of the rates.
    void apply_to(Settings& settings) const;
};

// For each curve's first point.
std::vector<SolvedWork> solve_work(const std::vector<Curve>& curves);

// Likewise, the time that a transaction takes with one warm client and no work_per_transaction.
std::vector<Duration> predict_bare_time(const std::vector<Curve>& curves);

// The failed attempts for each success, when two cores each add to one word by compare-and-swap,
// with `work` between their additions.
double predict_retry_share(const Machine& machine, Duration work);

}
