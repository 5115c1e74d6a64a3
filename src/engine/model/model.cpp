#include "pgcontend/engine/model/model.hpp"

#include "../affinity.hpp"
#include "cold_start.hpp"
#include "in_parallel.hpp"
#include "interval.hpp"
#include "unknowns.hpp"

#include "pgcontend/engine/single_client.hpp"

#include <fmt/core.h>

#include <cmath>
#include <mutex>

namespace pgcontend {

namespace {

// A curve, ready to run. It must stay where it is made.
class Runnable {
public:
    explicit Runnable(const Curve& curve) : curve_(curve), steady_(first(), curve.adapt) {
        if (first().cold_run > Duration::zero()) cold_.emplace(first(), curve.adapt, steady_);
    }

    // Work does not change what the rest costs one client, so a single trial is exact.
    SolvedWork solve() const {
        if (cold_) return cold_->solve(curve_.machine);
        SolvedWork work{first().work_per_transaction, first().planned_work};
        if (first().single_client_tps == 0) return work;
        const Duration bare = steady_.bare_time(curve_.machine);
        work.steady = work_left_by(bare, first().single_client_tps);
        if (work.steady < Duration::zero()) work = {{}, work.planned, 1 / to_seconds(bare)};
        return work;
    }

    void hold_work() {
        work_ = solve();
        if (work_.reachable_tps) refuse_single_client_tps(first(), *work_.reachable_tps);
    }

    // A point has a job for each placement, and then one for any cold start.
    std::size_t jobs_of_a_point() const { return steady_.placements() + (cold_ ? 1 : 0); }
    std::size_t placements() const { return steady_.placements(); }
    std::uint32_t most_clients() const {
        Settings settings = std::ranges::max(curve_.points, {}, &Settings::clients);
        return steady_.load(settings).clients();
    }

    Result run(std::size_t point, std::size_t placement, const ModelObserver& observer) const {
        if (curve_.known_middle && !cold_ && steady_.is_like_the_middle(placement)) {
            Result known = *curve_.known_middle;
            known.settings.placements = first().placements;
            return known;
        }
        if (first().draw_unknowns) return run_on_drawn_machine(point, observer);
        // With many placements the median may be any of them. With three it is mostly the middle.
        const bool is_outer = placement > 0 && placements() == 3;
        return steady_.run(curve_.machine_at(point), settings_at(point), placement,
                           is_outer ? Precision::rough : Precision::fine, observer);
    }

    ColdStages run_cold_start(std::size_t point, const ModelObserver& observer) const {
        return cold_->run(curve_.machine_at(point), settings_at(point), observer);
    }

private:
    const Settings& first() const { return curve_.points.front(); }

    Result run_on_drawn_machine(std::size_t point, const ModelObserver& observer) const {
        const Settings settings = settings_at(point);
        const Machine drawn = drawn_machine(curve_.machine_at(point), settings.seed);
        Result result = steady_.run(drawn, settings, 0, Precision::fine, observer);
        const auto [probed, keys] = probed_machine(drawn, settings.seed);
        const Result moved = steady_.run(probed, settings, 0, Precision::fine,
                                         {.interrupted = observer.interrupted});
        result.interrupted |= moved.interrupted;
        result.prediction->probed_keys = keys;
        if (result.tps() > 0 && moved.tps() > 0)
            result.prediction->elasticity =
                std::log(moved.tps() / result.tps()) / std::log(ProbedMachine::factor);
        return result;
    }

    Settings settings_at(std::size_t point) const {
        Settings settings = curve_.points[point];
        if (first().single_client_tps > 0) settings.work_per_transaction = work_.steady;
        if (first().planned_tps > 0) settings.planned_work = work_.planned;
        return settings;
    }

    const Curve& curve_;
    PreparedCurve steady_;
    std::optional<ColdStart> cold_;
    SolvedWork work_;
};

void add_cautions(Result& result, const Machine& machine) {
    const auto note = [&](const std::string& text) {
        if (std::ranges::count(result.notes, text) == 0) result.notes.push_back(text);
    };
    if (!machine.validated)
        note(fmt::format("the machine {} has not been validated against measured curves",
                         machine.name));
    if (result.settings.is_given("huge_pages"))
        note("the model has no TLB, so it cannot say what huge_pages changes");
    if (result.settings.is_given("numa"))
        note("the model does not know which node holds a page, so it cannot say what numa changes");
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
    set_interval(median, machine);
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
    std::size_t part;
};

// What the jobs of one point leave.
struct Parts {
    std::vector<std::optional<Result>> placements;
    std::optional<ColdStages> cold = {};
};

std::optional<Result> result_of(Parts& parts, const Machine& machine) {
    std::optional<Result> result = result_of(parts.placements, machine);
    if (!result || result->settings.cold_run == Duration::zero()) return result;
    if (!parts.cold) return std::nullopt;
    apply_cold_start(*result, *parts.cold);
    return result;
}

// Each fiber takes address space and two of the process's memory mappings, of which Linux allows
// 65,530 by default.
std::size_t threads_for(std::uint32_t clients) {
    constexpr std::size_t most_fibers = 6000;
    return std::clamp<std::size_t>(most_fibers / clients, 1, allowed_cpus().size());
}

}

void SolvedWork::apply_to(Settings& settings) const {
    settings.single_client_tps = settings.planned_tps = 0;
    settings.work_per_transaction = steady;
    settings.planned_work = planned;
    settings.origins.erase("single_client_tps");
    if (settings.origins.erase("planned_tps") > 0 || planned > Duration::zero())
        settings.origins.try_emplace("planned_work", "planned_tps");
}

std::vector<std::vector<Result>> predict(const std::vector<Curve>& curves,
                                         const ModelObserver& observer) {
    std::vector<std::optional<Runnable>> runnables(curves.size());
    in_parallel(curves.size(), allowed_cpus().size(),
                [&](std::size_t curve) { runnables[curve].emplace(curves[curve]).hold_work(); });

    std::vector<Job> jobs;
    std::vector<std::vector<Parts>> parts(curves.size());
    std::uint32_t most_clients = 1;
    for (std::size_t curve = 0; curve < curves.size(); ++curve) {
        const Runnable& runnable = *runnables[curve];
        most_clients = std::max(most_clients, runnable.most_clients());
        for (std::size_t point = 0; point < curves[curve].points.size(); ++point) {
            parts[curve].emplace_back().placements.resize(runnable.placements());
            for (std::size_t part = 0; part < runnable.jobs_of_a_point(); ++part)
                jobs.push_back({curve, point, part});
        }
    }

    const bool reports = observer.progress_interval > Duration::zero();
    const ModelObserver silent{.interrupted = observer.interrupted};
    const auto is_interrupted = [&] {
        return observer.interrupted != nullptr && *observer.interrupted;
    };
    std::mutex observing;
    std::size_t done = 0;
    if (observer.on_simulation) observer.on_simulation(0, jobs.size());
    in_parallel(jobs.size(), reports ? 1 : threads_for(most_clients), [&](std::size_t index) {
        if (is_interrupted()) return;
        const auto [curve, point, part] = jobs[index];
        const Runnable& runnable = *runnables[curve];
        Parts& found = parts[curve][point];
        if (part < runnable.placements())
            found.placements[part] = runnable.run(point, part, part == 0 ? observer : silent);
        else if (const ColdStages stages = runnable.run_cold_start(point, silent);
                 !is_interrupted())
            found.cold = stages;
        const std::lock_guard lock(observing);
        if (observer.on_simulation) observer.on_simulation(++done, jobs.size());
    });

    std::vector<std::vector<Result>> results(curves.size());
    for (std::size_t curve = 0; curve < curves.size(); ++curve) {
        for (std::size_t point = 0; point < curves[curve].points.size(); ++point)
            if (auto result = result_of(parts[curve][point], curves[curve].machine_at(point)))
                results[curve].push_back(std::move(*result));
        if (!results[curve].empty()) mark_peak(results[curve]);
    }
    return results;
}

std::vector<SolvedWork> solve_work(const std::vector<Curve>& curves) {
    std::vector<SolvedWork> works(curves.size());
    in_parallel(curves.size(), allowed_cpus().size(),
                [&](std::size_t curve) { works[curve] = Runnable(curves[curve]).solve(); });
    return works;
}

std::vector<Duration> predict_bare_time(const std::vector<Curve>& curves) {
    std::vector<Duration> times(curves.size());
    in_parallel(curves.size(), allowed_cpus().size(), [&](std::size_t index) {
        const Curve& curve = curves[index];
        times[index] = PreparedCurve(curve.points.front(), curve.adapt).bare_time(curve.machine);
    });
    return times;
}

}
