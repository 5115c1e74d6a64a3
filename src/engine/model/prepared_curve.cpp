#include "prepared_curve.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/engine/single_client.hpp"

namespace pgcontend {
namespace {

// A partition's waits are shared out among its relations by how often each is locked.
std::vector<HotRelation> hottest(const Result& result, const Workload& workload,
                                 const LockTraffic& traffic) {
    std::vector<HotRelation> relations;
    for (const auto& [target, locks] : traffic.main_table_locks) {
        const auto& [relation, oid, partition] = target;
        const double share = result.share(result.totals.lock_partitions[partition].waits) * locks /
                             traffic.partition_loads[partition];
        if (share > 0)
            relations.push_back({workload.relations[relation].name, oid, partition, share});
    }
    constexpr std::size_t shown = 5;
    std::ranges::stable_sort(relations, std::greater{}, &HotRelation::wait_share);
    relations.resize(std::min(relations.size(), shown));
    return relations;
}

}

PreparedCurve::PreparedCurve(Settings first, Adapt adapt)
    : first_(std::move(first)), adapt_(std::move(adapt)) {
    Settings settings = first_;
    const Workload workload = load(settings);
    memory_ = record_memory_trace(settings, workload);
    placements_ = choose_placements(settings, workload);
    leaks_ = std::ranges::any_of(leaks_in(workload), &Leak::piles_up);
}

bool PreparedCurve::is_like_the_middle(std::size_t placement) const {
    constexpr double tolerance = 0.2;
    const double middle = std::ranges::max(placements_.front().partition_loads);
    return std::abs(std::ranges::max(placements_[placement].partition_loads) - middle) <=
           tolerance * middle;
}

Workload PreparedCurve::load(Settings& settings) const {
    Workload workload = load_workload(settings);
    if (adapt_) adapt_(workload);
    fit_connections(settings, population_of(settings, workload).backends);
    return workload;
}

Result PreparedCurve::run(const Machine& machine, Settings settings, std::size_t placement,
                          Precision precision, const ModelObserver& observer) const {
    const LockTraffic& traffic = placements_[placement];
    Workload workload = load(settings);
    workload.tenants.shift = traffic.shift;
    Result result = simulate({machine, settings, workload, memory_, traffic}, precision, observer);
    result.prediction->hottest_relations = hottest(result, workload, traffic);
    return result;
}

Duration PreparedCurve::bare_time(const Machine& machine) const {
    Settings trial = one_client_flat_out(first_);
    trial.origins.erase("warmup");
    if (leaks_) { // Before they fill the lock table.
        trial.transactions = 20;
        trial.warmup = {};
        trial.origins["warmup"] = "single_client_tps";
    }
    const double tps = run(machine, trial, 0, Precision::fine, {}).tps();
    if (tps == 0)
        first_.refuse("single_client_tps",
                      "one client commits nothing; set work_per_transaction instead");
    return from_seconds(1 / tps);
}

}
