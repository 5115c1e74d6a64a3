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
        traffic_ = LockTraffic(settings, workload);
        shifts_ = traffic_.placements(settings);
    }

    std::size_t placements() const { return shifts_.size(); }

    Duration bare_time() const {
        Settings trial = one_client_flat_out(curve_.points.front());
        trial.origins.erase("warmup");
        const double tps = run(trial, placements() / 2, nullptr).tps();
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

    Result run(Settings settings, std::size_t placement, const ModelObserver* observer) const {
        settings.work_per_transaction = solved_work_.value_or(settings.work_per_transaction);
        Workload workload = load(settings);
        shift_oids(workload, shifts_[placement]);
        const double footprint =
            traffic_.relation_locks * static_cast<double>(curve_.machine.relation_footprint) +
            bytes_allocated(workload);
        Result result =
            simulate({curve_.machine, settings, workload, memory_, footprint, observer});
        result.prediction->hottest_relations = hottest(result, workload, shifts_[placement]);
        return result;
    }

private:
    Workload load(Settings& settings) const {
        Workload workload = load_workload(settings);
        if (curve_.adapt) curve_.adapt(workload);
        fit_connections(settings, population_of(settings, workload).backends);
        return workload;
    }

    // The part of the average transaction's allocations that it writes.
    double bytes_allocated(const Workload& workload) const {
        const std::vector<double> shares = transaction_shares(workload);
        double bytes = 0;
        for (std::size_t index = 0; index < shares.size(); ++index)
            for (const MemoryCost& step : memory_.transactions[index].steps)
                bytes += shares[index] * static_cast<double>(step.bytes_written);
        return bytes;
    }

    // A partition's waits are shared out among its relations by how often each is locked.
    std::vector<HotRelation> hottest(const Result& result, const Workload& workload,
                                     Oid shift) const {
        if (workload.tenants.count > 1) return {};
        const std::vector<double> partition_locks =
            traffic_.partition_loads(shift, result.settings);

        std::vector<HotRelation> relations;
        for (const Relation& relation : workload.relations) {
            const auto locks = traffic_.main_table_locks.find(
                {relation.oid - shift, relation.shared ? 0 : database_oid});
            if (locks == traffic_.main_table_locks.end()) continue;
            const std::uint32_t partition = locks->first.partition(shift, result.settings);
            const double share = result.share(result.totals.lock_partitions[partition].waits) *
                                 locks->second / partition_locks[partition];
            if (share > 0) relations.push_back({relation.name, relation.oid, partition, share});
        }
        constexpr std::size_t shown = 5;
        std::ranges::stable_sort(relations, std::greater{}, &HotRelation::wait_share);
        relations.resize(std::min(relations.size(), shown));
        return relations;
    }

    const Curve& curve_;
    MemoryTrace memory_;
    LockTraffic traffic_;
    std::vector<Oid> shifts_;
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
    Result median = placements[placements.size() / 2];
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

struct Job {
    std::size_t curve;
    std::size_t point;
    std::size_t placement;
};

}

std::vector<std::vector<Result>> predict(const std::vector<Curve>& curves,
                                         const ModelObserver& observer) {
    std::vector<std::optional<PreparedCurve>> prepared(curves.size());
    in_parallel(curves.size(), allowed_cpus().size(), [&](std::size_t curve) {
        prepared[curve].emplace(curves[curve]).solve_for_work();
    });

    std::vector<Job> jobs;
    for (std::size_t curve = 0; curve < curves.size(); ++curve)
        for (std::size_t point = 0; point < curves[curve].points.size(); ++point)
            for (std::size_t placement = 0; placement < prepared[curve]->placements(); ++placement)
                jobs.push_back({curve, point, placement});

    const bool reports = observer.progress_interval > Duration::zero();
    std::vector<Result> runs(jobs.size());
    std::mutex observing;
    std::size_t done = 0;
    in_parallel(jobs.size(), reports ? 1 : allowed_cpus().size(), [&](std::size_t turn) {
        // The later points tend to take longest, and should not be left for one core to finish.
        const std::size_t index = reports ? turn : jobs.size() - 1 - turn;
        const auto [curve, point, placement] = jobs[index];
        const bool is_watched = reports && placement == prepared[curve]->placements() / 2;
        runs[index] = prepared[curve]->run(curves[curve].points[point], placement,
                                           is_watched ? &observer : nullptr);
        const std::lock_guard lock(observing);
        if (observer.on_simulation) observer.on_simulation(++done, jobs.size());
    });

    std::vector<std::vector<Result>> results(curves.size());
    auto run = std::make_move_iterator(runs.begin());
    for (std::size_t curve = 0; curve < curves.size(); ++curve) {
        const auto placements = static_cast<std::ptrdiff_t>(prepared[curve]->placements());
        for (std::size_t point = 0; point < curves[curve].points.size(); ++point, run += placements)
            results[curve].push_back(median_of({run, run + placements}, curves[curve].machine));
        mark_peak(results[curve]);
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
