#include "trials.hpp"
#include "observed.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pgcontend::advising {
namespace {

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

// By group. An occasional job keeps its rate: run without a pause, it would be the whole load.
std::vector<double> rates_kept_flat_out(const Workload& workload) {
    constexpr double largest_share_of_a_job = 0.05;
    double busiest = 0;
    for (const ClientGroup& group : workload.groups)
        busiest = std::max(busiest, group.rate);
    std::vector<double> rates;
    for (const ClientGroup& group : workload.groups)
        rates.push_back(group.rate < largest_share_of_a_job * busiest ? group.rate : 0);
    return rates;
}

bool gains_by_chance(const Result& after, const Result& before) {
    const double gain = quotient(after.tps(), before.tps());
    const double error = std::hypot(after.prediction->standard_error.value_or(0),
                                    before.prediction->standard_error.value_or(0));
    return gain >= least_gain && std::log(gain) < 2 * error;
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

// The two runs' errors mostly cancel where a change does little, and are independent where it does
// much. A lucky placement of the OIDs is lucky for both.
std::array<double, 2> gain_range_of(const Result& after, const Result& before,
                                    const std::vector<double>& also) {
    constexpr double least_share_left = 0.25;
    constexpr double error_by_effect = 0.3;
    const Prediction& now = *before.prediction;
    const Prediction& then = *after.prediction;
    const double gain = quotient(then.tps, now.tps);
    if (gain == 0) return {};
    const double independent = std::hypot(now.model_error, then.model_error);
    const double deviation =
        std::hypot(std::min(independent, least_share_left * independent +
                                             error_by_effect * std::abs(std::log(gain))),
                   now.standard_error.value_or(0), then.standard_error.value_or(0));

    std::vector<double> gains = also;
    gains.push_back(gain);
    for (std::size_t end = 0; end < now.tps_range.size(); ++end)
        if (now.tps_range[end] > 0 && then.tps_range[end] > 0)
            gains.push_back(then.tps_range[end] / now.tps_range[end]);
    const auto spread_toward = [&](double other) {
        return std::exp(
            std::hypot(interval_deviations * deviation, std::log(std::max(other / gain, 1e-3))));
    };
    const auto [low, high] = std::ranges::minmax(gains);
    return {gain / spread_toward(low), gain * spread_toward(high)};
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
    Curve profiled = curve_for({}, Effort::one_placement);
    profiled.points.front().profile = true;
    baseline_ = run_curves(question, "baseline runs", {profiled}).front();
    baseline_.prediction->timeline.clear();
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
    if (guesses_flush_time()) return "the model's error and flush times of 0.1 to 2 ms";
    return baseline_.prediction->placements > 1 ? "the model's error and OID placements"
                                                : "the model's error";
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
    Curve curve{change.machine.value_or(question_.machine),
                {settings},
                [reading = reading_, adapts = change.adapts, flat_out = flat_out_,
                 rates = rates_kept_flat_out(workload_)](Workload& workload) {
                    reading(workload);
                    for (std::size_t group = 0; flat_out && group < rates.size(); ++group)
                        workload.groups[group].rate = rates[group];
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
        remedy.gain_range = gain_range_of(results[i], baseline_);
        changes[i].screened = std::make_shared<Result>(results[i]);
        const bool fails = runs_out_of_locks(results[i]) && !runs_out_of_locks(baseline_);
        if (!fails && !gains_by_chance(results[i], baseline_)) continue;
        remedy.gain.reset();
        remedy.gain_range.reset();
        remedy.reason = fails ? "transactions would fail with \"out of shared memory\""
                              : "its gain is within the runs' own scatter";
    }
}

void Trials::confirm(std::vector<Change>& changes) {
    // With no lock in the main table, the model has only one placement to offer.
    if (guesses_flush_time())
        vary_flush_time(changes);
    else if (varies_oids(settings_) && settings_.placements > 1 &&
             baseline_.totals.kernel.locks.fastpath_overflows > 0)
        vary_oids(changes);
    for (Change& change : changes)
        if (const double more = lock_megabytes(*change.screened) - lock_megabytes(baseline_);
            more >= 1)
            change.remedy.cost += fmt::format("; {:.0f} MB for locks", more);
}

void Trials::vary_oids(std::vector<Change>& changes) {
    std::vector curves{curve_for({}, Effort::all_placements)};
    curves.back().known_middle = baseline_;
    for (const Change& change : changes)
        curves.emplace_back(curve_for(change, Effort::all_placements)).known_middle =
            *change.screened;
    const std::vector<Result> results = run_curves(question_, "runs for the ranges", curves);
    baseline_ = results.front();
    for (std::size_t i = 0; i < changes.size(); ++i) {
        changes[i].remedy.gain = quotient(results[i + 1].tps(), baseline_.tps());
        changes[i].remedy.gain_range = gain_range_of(results[i + 1], baseline_);
    }
}

void Trials::vary_flush_time(std::vector<Change>& changes) const {
    if (changes.empty()) return;
    std::vector<Curve> curves;
    const auto add = [&](const Change& change) {
        for (const Duration time : flush_times)
            curves.emplace_back(curve_for(change, Effort::one_placement))
                .points.front()
                .commit_flush_time = time;
    };
    add({});
    std::ranges::for_each(changes, add);
    const std::vector<Result> results = run_curves(question_, "runs for the ranges", curves);
    for (std::size_t i = 0; i < changes.size(); ++i) {
        std::vector<double> gains;
        for (std::size_t end = 0; end < flush_times.size(); ++end)
            gains.push_back(
                quotient(results[(i + 1) * flush_times.size() + end].tps(), results[end].tps()));
        changes[i].remedy.gain_range = gain_range_of(*changes[i].screened, baseline_, gains);
    }
}

}
