#include "trials.hpp"
#include "observed.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::advising {
namespace {

// Where the OIDs are known, what is least sure is how quickly the machine's cores communicate.
constexpr std::array latency_factors{0.75, 1.25};

Curve with_latencies_scaled(Curve curve, double factor) {
    Machine& machine = curve.machine;
    for (double* time :
         {&machine.cluster_transfer_ns, &machine.die_transfer_ns, &machine.socket_transfer_ns})
        *time *= factor;
    for (Duration* time : {&machine.wake_latency, &machine.deep_wake_latency})
        *time = from_seconds(to_seconds(*time) * factor);
    return curve;
}

double lock_megabytes(const Result& result) {
    const LockMemory& memory = result.totals.lock_memory;
    return static_cast<double>(memory.backend_fastpath + memory.backend_lock_table) *
           result.settings.max_backends() / (1 << 20);
}

Workload workload_of(const Curve& curve) {
    Workload workload = load_workload(curve.points.front());
    curve.adapt(workload);
    return workload;
}

// What is run, whatever it is called and wherever it stands in the file.
std::vector<std::pair<double, std::vector<Step>>> work_of(const Workload& workload) {
    std::vector<std::pair<double, std::vector<Step>>> work;
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t number = 0; number < shares.size(); ++number)
        if (shares[number] > 0)
            work.emplace_back(shares[number], workload.transactions[number].steps);
    return work;
}

}

std::vector<Result> run_curves(const Question& question, const char* stage,
                               const std::vector<Curve>& curves) {
    const auto report = [&](std::size_t done, std::size_t total) {
        if (question.on_progress) question.on_progress(stage, done, total);
    };
    std::vector<Result> results;
    if (curves.empty()) return results;
    for (std::vector<Result>& points : predict(curves, {.on_simulation = report}))
        results.push_back(std::move(points.front()));
    return results;
}

Trials::Trials(const Question& question, const Settings& settings, Adapt reading, bool flat_out)
    : question_(question), settings_(settings), reading_(std::move(reading)), flat_out_(flat_out),
      workload_(load_workload(settings)) {
    reading_(workload_);
    baseline_ =
        run_curves(question, "baseline runs", {curve_for({}, Effort::one_placement)}).front();
}

bool Trials::guesses_flush_time() const {
    return baseline_.totals.kernel.xact.flushed_commits > 0 &&
           !settings_.is_given("commit_flush_time");
}

std::optional<std::array<double, 2>> Trials::rates_by_flush_time() const {
    if (!guesses_flush_time()) return std::nullopt;
    std::vector curves(flush_times.size(), curve_for({}, Effort::one_placement));
    for (std::size_t end = 0; end < curves.size(); ++end)
        curves[end].points.front().commit_flush_time = flush_times[end];
    const std::vector<Result> results =
        run_curves(question_, "runs with other flush times", curves);
    return std::array{results[0].tps(), results[1].tps()};
}

std::string Trials::range_over() const {
    if (guesses_flush_time()) return "flush times of 0.1 to 2 ms";
    return baseline_.prediction->placements > 1 ? "OID placements"
                                                : "latencies between cores, 25% either way";
}

Settings Trials::settings_with(const Change& change) const {
    std::vector<Assignment> assignments = assignments_of(settings_);
    if (flat_out_) assignments.push_back({"rate", "0", "advise"});
    for (const auto& [key, value] : change.assignments)
        assignments.push_back({key, to_text(value), "advise"});
    return resolve(assignments);
}

Curve Trials::curve_for(const Change& change, Effort effort) const {
    Settings settings = settings_with(change);
    if (effort == Effort::one_placement && varies_oids(settings_)) settings.placements = 1;
    Curve curve{
        change.machine.value_or(question_.machine),
        {settings},
        [reading = reading_, adapts = change.adapts, flat_out = flat_out_](Workload& workload) {
            reading(workload);
            for (const Adapt& adapt : adapts)
                adapt(workload);
            for (ClientGroup& group : workload.groups)
                if (flat_out) group.think_time = {};
        }};

    // A unit of weight keeps its time, so that steps which go take their work with them.
    const double weight = workload_.mean_weight();
    const double scale = weight > 0 ? workload_of(curve).mean_weight() / weight : 1;
    curve.points.front().work_per_transaction =
        from_seconds(to_seconds(settings_.work_per_transaction) * scale);
    return curve;
}

bool Trials::alters_anything(const Change& change) const {
    const bool only_through_steps =
        std::ranges::all_of(change.assignments, [](const auto& setting) {
            return setting.key == "protocol" || setting.key == "plan_cache_mode";
        });
    const Workload changed = workload_of(curve_for(change, Effort::one_placement));
    return change.machine || !only_through_steps || work_of(changed) != work_of(workload_);
}

void Trials::screen(const char* stage, std::vector<Change>& changes) const {
    std::vector<Curve> curves;
    for (const Change& change : changes)
        curves.push_back(curve_for(change, Effort::one_placement));
    const std::vector<Result> results = run_curves(question_, stage, curves);
    for (std::size_t i = 0; i < changes.size(); ++i) {
        Remedy& remedy = changes[i].remedy;
        remedy.gain = quotient(results[i].tps(), baseline_.tps());
        if (!runs_out_of_locks(results[i]) || runs_out_of_locks(baseline_)) continue;
        remedy.gain.reset();
        remedy.reason = "transactions would fail with \"out of shared memory\"";
    }
}

void Trials::confirm(std::vector<Change>& changes) {
    // With no lock in the main table, the model has only one placement to offer.
    const bool over_oids = !guesses_flush_time() && varies_oids(settings_) &&
                           settings_.placements > 1 &&
                           baseline_.totals.kernel.locks.fastpath_overflows > 0;
    std::vector<Curve> curves;
    const auto add = [&](const Change& change) {
        if (over_oids) return curves.push_back(curve_for(change, Effort::all_placements));
        for (std::size_t end = 0; end < latency_factors.size(); ++end) {
            Curve curve = curve_for(change, Effort::one_placement);
            if (guesses_flush_time())
                curve.points.front().commit_flush_time = flush_times[end];
            else
                curve = with_latencies_scaled(std::move(curve), latency_factors[end]);
            curves.push_back(std::move(curve));
        }
    };
    if (!over_oids && changes.empty()) return;
    add({});
    std::ranges::for_each(changes, add);
    const std::vector<Result> results = run_curves(question_, "runs for the ranges", curves);
    if (over_oids) baseline_ = results.front();

    const std::size_t runs_each = over_oids ? 1 : latency_factors.size();
    for (std::size_t i = 0; i < changes.size(); ++i) {
        Remedy& remedy = changes[i].remedy;
        const Result* runs = &results[(i + 1) * runs_each];
        if (over_oids) {
            const auto [low, high] = runs->prediction->tps_range;
            const auto [low_before, high_before] = baseline_.prediction->tps_range;
            remedy.gain = quotient(runs->tps(), baseline_.tps());
            remedy.gain_range = {quotient(low, high_before), quotient(high, low_before)};
        } else {
            const auto [low, high] =
                std::minmax({*remedy.gain, quotient(runs[0].tps(), results[0].tps()),
                             quotient(runs[1].tps(), results[1].tps())});
            remedy.gain_range = {low, high};
        }
        if (const double more = lock_megabytes(*runs) - lock_megabytes(baseline_); more >= 1)
            remedy.cost += fmt::format("; {:.0f} MB for locks", more);
    }
}

}
