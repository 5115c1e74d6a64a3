#include "cold_start.hpp"

#include "catalog_loading.hpp"
#include "interval.hpp"

#include "pgcontend/config/load.hpp"

#include <cmath>

namespace pgcontend {
namespace {

// GetCachedPlan makes five custom plans, and then the generic one.
constexpr double plans_with_parameters = 6;

Settings planning_always(Settings settings) {
    settings.protocol = Protocol::simple;
    return settings;
}

// A stage lasts for as long as it takes, and nobody waits for a client in it.
Settings for_a_stage(Settings settings) {
    settings.time = {};
    settings.transactions = 0;
    settings.origins.erase("warmup");
    settings.rate = 0;
    settings.origins["rate"] = "cold_run";
    return settings;
}

double plans_of_each_statement(const Settings& settings) {
    const bool has_parameters =
        !settings.workload_file.empty() || settings.workload != WorkloadKind::count;
    return has_parameters && settings.plan_cache_mode != PlanCacheMode::force_generic_plan
               ? plans_with_parameters
               : 1;
}

// The work at which `tps_with`, which falls as work grows, reaches `target`.
template <class Tps>
Duration work_for(double target, Tps tps_with) {
    Duration low{};
    Duration high = from_seconds(1 / target);
    while (high - low > Duration(1)) {
        const Duration middle = (low + high) / 2;
        (tps_with(middle) > target ? low : high) = middle;
    }
    return low;
}

}

ColdStages ColdStages::slowed(double factor) const {
    ColdStages stages = *this;
    stages.loading_s *= factor;
    stages.round_s *= factor;
    return stages;
}

double ColdStages::average_tps(double steady_tps, Duration run) const {
    if (steady_tps <= 0) return 0;
    const double run_s = to_seconds(run);
    const double first_round_s = plans > 0 ? round_s : backends / steady_tps;
    if (run_s <= loading_s + first_round_s) return backends / (loading_s + first_round_s);
    if (run_s <= end_s()) return backends * (run_s - loading_s) / round_s / run_s;
    return (backends * plans + steady_tps * (run_s - end_s())) / run_s;
}

ColdStart::ColdStart(const Settings& first, const PreparedCurve::Adapt& adapt,
                     const PreparedCurve& steady)
    : first_(first), steady_(steady) {
    Settings settings = first;
    const Workload warm = steady.load(settings);
    const auto plan = [adapt](Workload& workload) {
        if (adapt) adapt(workload);
        switch_plans(workload, PlanKind::generic, PlanKind::custom);
        switch_plans(workload, PlanKind::generic, PlanKind::replanned);
        switch_plans(workload, PlanKind::prepared, PlanKind::unprepared);
    };
    first_workload_ = load_workload(planning_always(first));
    plan(first_workload_);

    // A file need not spell out its planned twins, if the settings say what planning costs.
    const bool is_told = !first.workload_file.empty() &&
                         (first.planned_tps > 0 || first.planned_work > Duration::zero());
    if (is_told || first_workload_.transactions != warm.transactions ||
        first_workload_.groups != warm.groups) {
        planned_.emplace(planning_always(first), plan);
        const auto statements =
            std::ranges::count_if(transaction_shares(warm), [](double share) { return share > 0; });
        plans_ = plans_of_each_statement(first) * static_cast<double>(statements);
        if (warm.mean_weight() > 0)
            planned_weight_ratio_ = first_workload_.mean_weight() / warm.mean_weight();
    }
    first_workload_.tenants.shift = steady.middle_shift();
    overflow_share_ = share_overflowing(loaded_catalogs(), settings, first_workload_);
}

Duration ColdStart::planned_work_beside(Duration steady, Duration given) const {
    return given > Duration::zero() ? given
                                    : from_seconds(to_seconds(steady) * planned_weight_ratio_);
}

// Both rates are averages over the run, so the work is what makes the stages add up to them.
SolvedWork ColdStart::solve(const Machine& machine) const {
    SolvedWork work{first_.work_per_transaction, first_.planned_work};
    if (first_.single_client_tps == 0 && first_.planned_tps == 0) return work;
    Settings alone = first_;
    alone.pool_size = 1;
    const double loading_s = load_catalogs(machine, alone, {}).loading_s;
    const Duration planned_bare = planned_ ? planned_->bare_time(machine) : Duration::zero();
    if (planned_ && first_.planned_tps > 0)
        work.planned = std::max(Duration(1), work_for(first_.planned_tps, [&](Duration planned) {
                                    return ColdStages{.loading_s = loading_s}.average_tps(
                                        1 / to_seconds(planned_bare + planned), first_.cold_run);
                                }));
    if (first_.single_client_tps == 0) return work;

    const Duration bare = steady_.bare_time(machine);
    const auto tps_with = [&](Duration steady) {
        const Duration round = planned_bare + planned_work_beside(steady, work.planned);
        return ColdStages{.loading_s = loading_s, .plans = plans_, .round_s = to_seconds(round)}
            .average_tps(1 / to_seconds(bare + steady), first_.cold_run);
    };
    work.steady = work_for(first_.single_client_tps, tps_with);
    if (tps_with({}) < first_.single_client_tps) work.reachable_tps = tps_with({});
    return work;
}

// The catalogs' locks take the fast path until the statement's own have filled it. After that,
// every backend meets at the same few lock partitions.
ColdStages ColdStart::load_catalogs(const Machine& machine, const Settings& given,
                                    const ModelObserver& observer) const {
    Settings settings = for_a_stage(given);
    const Workload traffic = steady_.load(settings);
    const std::uint32_t backends = busy_backends(traffic, population_of(settings, traffic));
    settings.pool_size = 0;
    settings.work_per_transaction = {};
    const auto [workload, transactions] =
        catalog_loading_for(first_workload_, backends,
                            from_seconds(machine.catalog_scan_cycles * machine.cycle_ns * 1e-9));
    ColdStages stages{.backends = static_cast<double>(backends)};
    if (transactions == 0) return stages;

    MemoryTrace no_memory;
    no_memory.transactions.emplace_back().steps.resize(workload.transactions.front().steps.size() +
                                                       1);
    for (const bool overflows : {false, true}) {
        const double share = overflows ? overflow_share_ : 1 - overflow_share_;
        if (share < 0.01) continue;
        if (overflows) settings.fastpath = "none";
        const Result result =
            simulate({machine, settings, workload, no_memory, traffic_of(settings, workload)},
                     Precision::rough, observer);
        stages.loading_s += quotient(share * transactions * backends, result.tps());
        stages.model_error += share * model_error_of(result, machine);
        stages.accesses += result.prediction->accesses;
    }
    return stages;
}

ColdStages ColdStart::run(const Machine& machine, const Settings& settings,
                          const ModelObserver& observer) const {
    ColdStages stages = load_catalogs(machine, settings, observer);
    if (planned_) {
        Settings planned = planning_always(for_a_stage(settings));
        planned.work_per_transaction =
            planned_work_beside(settings.work_per_transaction, settings.planned_work);
        const Result result = planned_->run(machine, planned, 0, Precision::rough, observer);
        stages.plans = plans_;
        stages.round_s = quotient(stages.backends, result.tps());
        stages.model_error = std::lerp(model_error_of(result, machine), stages.model_error,
                                       quotient(stages.loading_s, stages.end_s()));
        stages.accesses += result.prediction->accesses;
    }
    if (std::ranges::any_of(first_workload_.groups,
                            [](const ClientGroup& group) { return group.rate > 0; }))
        stages.capacity_tps =
            steady_.run(machine, for_a_stage(settings), 0, Precision::rough, observer).tps();
    return stages;
}

void apply_cold_start(Result& result, const ColdStages& stages) {
    Prediction& prediction = *result.prediction;
    const Duration run = result.settings.cold_run;
    const double steady_tps = prediction.tps;
    // Under a fixed rate, what falls due during the stages is served afterwards, flat out.
    const auto average = [&](const ColdStages& those, double tps, double capacity_error = 1) {
        return stages.capacity_tps
                   ? std::min(tps, those.average_tps(*stages.capacity_tps * capacity_error, run))
                   : those.average_tps(tps, run);
    };
    const double doubt = std::exp(interval_deviations * stages.model_error);
    const double capacity_doubt = std::exp(interval_deviations * prediction.model_error);
    prediction.tps = average(stages, steady_tps);
    for (double& tps : prediction.tps_range)
        tps = average(stages, tps);
    auto& [low, high] = prediction.tps_interval;
    low = average(stages.slowed(doubt), low, 1 / capacity_doubt);
    high = average(stages.slowed(1 / doubt), high, capacity_doubt);
    prediction.accesses += stages.accesses;

    prediction.cold = {steady_tps, stages.loading_s, stages.end_s()};
    const double backlog = steady_tps * stages.end_s() - stages.backends * stages.plans;
    if (stages.capacity_tps > steady_tps && backlog > 0)
        prediction.cold->recovery_s += backlog / (*stages.capacity_tps - steady_tps);
    if (stages.plans > 0 && result.settings.planned_work == Duration::zero())
        result.notes.emplace_back("the time to plan is estimated; give planned_tps");
}

}
