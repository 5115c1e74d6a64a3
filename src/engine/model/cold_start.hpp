// A run in which every backend is new. Each loads its catalog caches, plans its prepared statements
// a few times, and then settles. Those stages are simulated apart, each at its own steady rate, so
// a run of 15 s costs no more than one of 5.
#pragma once

#include "prepared_curve.hpp"

namespace pgcontend {

// How long the stages take, with all backends in each at once.
struct ColdStages {
    double backends = 1;
    double loading_s = 0;
    double plans = 0;   // Transactions that each backend plans and will later not.
    double round_s = 0; // For one of those in every backend.
    double model_error = 0;
    std::optional<double> capacity_tps = {}; // Under a fixed rate: the steady rate without it.
    std::uint64_t accesses = 0;

    double end_s() const { return loading_s + plans * round_s; }
    ColdStages slowed(double factor) const;
    // As pgbench reports it, which lets the transactions under way finish.
    double average_tps(double steady_tps, Duration run) const;
};

class ColdStart {
public:
    ColdStart(const Settings& first, const PreparedCurve::Adapt& adapt,
              const PreparedCurve& steady);

    SolvedWork solve(const Machine& machine) const;
    ColdStages run(const Machine& machine, const Settings& settings,
                   const ModelObserver& observer) const;

private:
    ColdStages load_catalogs(const Machine& machine, const Settings& given,
                             const ModelObserver& observer) const;
    Duration planned_work_beside(Duration steady, Duration given) const;

    Settings first_;
    const PreparedCurve& steady_;
    std::optional<PreparedCurve> planned_; // Nothing if every transaction is planned, or none.
    Workload first_workload_;              // What a backend runs first.
    double plans_ = 0;
    double planned_weight_ratio_ = 1;
    double overflow_share_ = 0; // Of the catalogs' locks.
};

// Turns a steady result, with its interval, into the average over its settings' cold_run.
void apply_cold_start(Result& result, const ColdStages& stages);

}
