#include "pgcontend/engine/model/model.hpp"

#include "../affinity.hpp"
#include "in_parallel.hpp"
#include "lock_traffic.hpp"
#include "simulation.hpp"

#include "pgcontend/backend/population.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/engine/single_client.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/core.h>

#include <mutex>

namespace pgcontend {

namespace {

// What the points of a curve have in common.
class PreparedCurve {
public:
    explicit PreparedCurve(const Curve& curve) : curve_(curve) {
        Settings settings = curve.points.front();
        const Workload workload = load(settings);
        memory_ = record_memory_trace(settings, workload);
        placements_ = choose_placements(settings, workload);
        for (const Settings& point : curve.points)
            most_clients_ = std::max(most_clients_, std::max(point.clients, workload.clients()));
        leaks_ = std::ranges::any_of(leaks_in(workload), &Leak::piles_up);
    }

    std::size_t placements() const { return placements_.size(); }
    std::uint32_t most_clients() const { return most_clients_; }

    Duration bare_time() const {
        Settings trial = one_client_flat_out(curve_.points.front());
        trial.origins.erase("warmup");
        if (leaks_) { // Before they fill the lock table.
            trial.transactions = 20;
            trial.warmup = {};
            trial.origins["warmup"] = "single_client_tps";
        }
        const double tps = run(trial, 0, {}).tps();
        if (tps == 0)
            curve_.points.front().refuse("single_client_tps", "one client commits nothing; set "
                                                              "work_per_transaction instead");
        return from_seconds(1 / tps);
    }

    // Work does not change what the rest costs one client, so a single trial is exact.
    void solve_for_work() {
        const Settings& first = curve_.points.front();
        if (first.single_client_tps > 0) solved_work_ = work_beside(bare_time(), first);
    }

    Result run(Settings settings, std::size_t placement, const ModelObserver& observer) const {
        settings.work_per_transaction = solved_work_.value_or(settings.work_per_transaction);
        const LockTraffic& traffic = placements_[placement];
        Workload workload = load(settings);
        workload.tenants.shift = traffic.shift;
        Result result = simulate({curve_.machine, settings, workload, memory_, traffic}, observer);
        result.prediction->hottest_relations = hottest(result, workload, traffic);
        return result;
    }

private:
    Workload load(Settings& settings) const {
        Workload workload = load_workload(settings);
        if (curve_.adapt) curve_.adapt(workload);
        fit_connections(settings, population_of(settings, workload).backends);
        return workload;
    }

    // A partition's waits are shared out among its relations by how often each is locked.
    static std::vector<HotRelation> hottest(const Result& result, const Workload& workload,
                                            const LockTraffic& traffic) {
        std::vector<HotRelation> relations;
        for (const auto& [target, locks] : traffic.main_table_locks) {
            const auto& [relation, oid, partition] = target;
            const double share = result.share(result.totals.lock_partitions[partition].waits) *
                                 locks / traffic.partition_loads[partition];
            if (share > 0)
                relations.push_back({workload.relations[relation].name, oid, partition, share});
        }
        constexpr std::size_t shown = 5;
        std::ranges::stable_sort(relations, std::greater{}, &HotRelation::wait_share);
        relations.resize(std::min(relations.size(), shown));
        return relations;
    }

    const Curve& curve_;
    MemoryTrace memory_;
    std::vector<LockTraffic> placements_;
    std::uint32_t most_clients_ = 1;
    bool leaks_ = false;
    std::optional<Duration> solved_work_;
};

void add_cautions(Result& result, const Machine& machine) {
    const Settings& settings = result.settings;
    if (!machine.validated)
        result.notes.push_back(fmt::format(
            "the machine {} has not been validated against measured curves", machine.name));
    if (settings.is_given("huge_pages"))
        result.notes.emplace_back("the model has no TLB, so it cannot say what huge_pages changes");
    if (settings.is_given("numa"))
        result.notes.emplace_back("the model does not know which node holds a page, so it cannot "
                                  "say what numa changes");
}

Result median_of(std::vector<Result> placements, const Machine& machine) {
    std::ranges::stable_sort(placements, {}, [](const Result& result) { return result.tps(); });
    Result median = placements[(placements.size() - 1) / 2];
    Prediction& prediction = *median.prediction;
    prediction.machine = machine.name;
    prediction.validated = machine.validated;
    prediction.cores = machine.cores();
    prediction.threads = machine.threads();
    prediction.tps_range = {placements.front().tps(), placements.back().tps()};
    prediction.placements = static_cast<std::uint32_t>(placements.size());
    prediction.accesses = 0;
    for (const Result& result : placements)
        prediction.accesses += result.prediction->accesses;
    add_cautions(median, machine);
    return median;
}

void mark_peak(std::vector<Result>& points) {
    const Result& peak =
        *std::ranges::max_element(points, {}, [](const Result& result) { return result.tps(); });
    for (Result& point : points) {
        point.prediction->peak_clients = peak.clients();
        point.prediction->peak_tps = peak.tps();
    }
}

// The median of those that finished. After an interrupt, what the middle placement had by then.
std::optional<Result> result_of(std::span<std::optional<Result>> runs, const Machine& machine) {
    std::vector<Result> finished;
    for (std::optional<Result>& run : runs)
        if (run && !run->interrupted) finished.push_back(std::move(*run));
    const bool is_whole = finished.size() == runs.size();
    if (finished.empty() && runs[0] && runs[0]->tps() > 0) finished.push_back(std::move(*runs[0]));
    if (finished.empty()) return std::nullopt;
    Result result = median_of(std::move(finished), machine);
    result.interrupted = !is_whole;
    return result;
}

struct Job {
    std::size_t curve;
    std::size_t point;
    std::size_t placement;
};

// Each fiber takes address space and two of the process's memory mappings, of which Linux allows
// 65,530 by default.
std::size_t threads_for(std::uint32_t clients) {
    constexpr std::size_t most_fibers = 6000;
    return std::clamp<std::size_t>(most_fibers / clients, 1, allowed_cpus().size());
}

}

std::vector<std::vector<Result>> predict(const std::vector<Curve>& curves,
                                         const ModelObserver& observer) {
    std::vector<std::optional<PreparedCurve>> prepared(curves.size());
    in_parallel(curves.size(), allowed_cpus().size(), [&](std::size_t curve) {
        prepared[curve].emplace(curves[curve]).solve_for_work();
    });

    std::vector<Job> jobs;
    std::uint32_t most_clients = 1;
    for (std::size_t curve = 0; curve < curves.size(); ++curve) {
        most_clients = std::max(most_clients, prepared[curve]->most_clients());
        for (std::size_t point = 0; point < curves[curve].points.size(); ++point)
            for (std::size_t placement = 0; placement < prepared[curve]->placements(); ++placement)
                jobs.push_back({curve, point, placement});
    }

    const bool reports = observer.progress_interval > Duration::zero();
    const ModelObserver silent{.interrupted = observer.interrupted};
    std::vector<std::optional<Result>> runs(jobs.size());
    std::mutex observing;
    std::size_t done = 0;
    if (observer.on_simulation) observer.on_simulation(0, jobs.size());
    in_parallel(jobs.size(), reports ? 1 : threads_for(most_clients), [&](std::size_t index) {
        if (observer.interrupted != nullptr && *observer.interrupted) return;
        const auto [curve, point, placement] = jobs[index];
        runs[index] = prepared[curve]->run(curves[curve].points[point], placement,
                                           placement == 0 ? observer : silent);
        const std::lock_guard lock(observing);
        if (observer.on_simulation) observer.on_simulation(++done, jobs.size());
    });

    std::vector<std::vector<Result>> results(curves.size());
    auto run = runs.begin();
    for (std::size_t curve = 0; curve < curves.size(); ++curve) {
        const auto placements = static_cast<std::ptrdiff_t>(prepared[curve]->placements());
        for (std::size_t point = 0; point < curves[curve].points.size(); ++point, run += placements)
            if (auto result = result_of({run, run + placements}, curves[curve].machine))
                results[curve].push_back(std::move(*result));
        if (!results[curve].empty()) mark_peak(results[curve]);
    }
    return results;
}

std::vector<Duration> predict_bare_time(const std::vector<Curve>& curves) {
    std::vector<Duration> times(curves.size());
    in_parallel(curves.size(), allowed_cpus().size(), [&](std::size_t curve) {
        times[curve] = PreparedCurve(curves[curve]).bare_time();
    });
    return times;
}

}
