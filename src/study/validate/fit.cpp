// A simulation is too dear for an optimiser to call. So each point's slope in each key is simulated
// once, the optimiser works on that linear picture, and the simulation corrects it between steps.
// Keys and rates are both taken as logarithms.
#include "pgcontend/study/fit.hpp"

#include "fitted_keys.hpp"
#include "least_error.hpp"
#include "rows.hpp"

#include "pgcontend/config/load.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>
#include <utility>

namespace pgcontend {
namespace {

constexpr int steps = 3;
const double reach_of_a_step = std::log(1.6);
const double reach_of_a_fold = std::log(3.0);
// A slope is taken over this share of a key's bounds, so that a run's own scatter does not hide it.
constexpr double slope_span = 0.2;
constexpr std::size_t fewest_points_for_an_error = 10;
constexpr double most_error_of_a_validated_machine = 0.55; // One point in five is off twofold.

std::string base_name(const MeasuredCurve& curve) {
    return curve.machine_name.substr(0, curve.machine_name.rfind(':'));
}

class Fitter {
public:
    Fitter(Validation validation, bool shared_too, const ValidationProgress& progress)
        : validation_(std::move(validation)), shared_too_(shared_too), progress_(progress) {
        std::set<std::string> workloads;
        for (std::size_t curve = 0; curve < validation_.curves.size(); ++curve) {
            MeasuredCurve& measured = validation_.curves[curve];
            std::erase_if(measured.points, std::not_fn(&MeasuredPoint::is_scored));
            for (std::size_t point = 0; point < measured.points.size(); ++point)
                points_.push_back({curve, point});
            if (!measured.points.empty()) workloads.insert(workload_name(measured.settings));
        }
        leaves_out_workloads_ = workloads.size() > 1;
    }

    Fit fit() {
        solve_for_work(validation_, progress_);
        std::vector<Result> results = simulate("first runs", at(values()));
        find_slopes(results);
        for (int step = 0; step < steps; ++step) {
            const std::vector<double> next =
                least_error(unknowns_, errors_in(results), reach_of_a_step);
            for (std::size_t index = 0; index < next.size(); ++index)
                unknowns_[index].value = next[index];
            results = simulate("runs of a step", at(values()));
        }

        Fit fit{{}, scored(results), cross_validated(results), leaves_out_workloads_};
        for (const Point& point : points_)
            if (const std::string name = base_name(curve_of(point)); !fit.machines.contains(name))
                fit.machines[name] = fitted_machine(curve_of(point), fit.left_out);
        return fit;
    }

private:
    struct Point {
        std::size_t curve;
        std::size_t point;
        std::map<std::size_t, double> slopes = {};
    };
    struct Trial {
        const Point* point;
        Machine machine;
    };
    using UnknownName = std::pair<const FittedKey*, std::string>; // With its machine's, if one's.

    const MeasuredCurve& curve_of(const Point& point) const {
        return validation_.curves[point.curve];
    }
    const MeasuredPoint& measured(const Point& point) const {
        return curve_of(point).points[point.point];
    }
    std::string fold_of(const Point& point) const {
        return leaves_out_workloads_ ? workload_name(curve_of(point).settings)
                                     : std::to_string(point.curve);
    }

    std::vector<double> values() const {
        std::vector<double> values;
        for (const Unknown& unknown : unknowns_)
            values.push_back(unknown.value);
        return values;
    }

    Machine machine_of(const MeasuredCurve& curve, const std::vector<double>& values) const {
        Machine machine = curve.machine;
        for (const auto& [name, index] : numbers_)
            if (name.second.empty() || name.second == base_name(curve))
                name.first->set(machine, std::exp(values[index]));
        return machine;
    }

    std::vector<Trial> at(const std::vector<double>& values) const {
        std::vector<Trial> trials;
        for (const Point& point : points_)
            trials.push_back({&point, machine_of(curve_of(point), values)});
        return trials;
    }

    // A curve's trials are neighbours, and share its preparation.
    std::vector<Result> simulate(std::string_view stage, const std::vector<Trial>& trials) const {
        std::vector<Curve> curves;
        const MeasuredCurve* last = nullptr;
        for (const auto& [point, machine] : trials) {
            const MeasuredCurve& curve = curve_of(*point);
            if (std::exchange(last, &curve) != &curve) curves.push_back({curve.machine, {}});
            curves.back().machines.push_back(machine);
            curve.work.apply_to(curves.back().points.emplace_back(
                settings_at(validation_.file, curve, measured(*point))));
        }
        const auto report = [&](std::size_t done, std::size_t total) {
            progress_(stage, done, total);
        };
        std::vector<Result> results;
        for (std::vector<Result>& curve : predict(curves, {.on_simulation = report}))
            std::ranges::move(curve, std::back_inserter(results));
        return results;
    }

    std::size_t number_of(const FittedKey& key, const MeasuredCurve& curve) {
        const bool is_shared = key.scope == FittedKey::Scope::shared;
        const auto [entry, is_new] =
            numbers_.try_emplace({&key, is_shared ? "" : base_name(curve)}, unknowns_.size());
        if (is_new)
            unknowns_.push_back({std::log(std::clamp(key.of(curve.machine), key.low, key.high)),
                                 std::log(key.low), std::log(key.high)});
        return entry->second;
    }

    void find_slopes(const std::vector<Result>& results) {
        struct Probe {
            std::size_t point;
            std::size_t unknown;
            double distance;
        };
        std::vector<Trial> trials;
        std::vector<Probe> probes;
        for (std::size_t number = 0; number < points_.size(); ++number) {
            const Result& result = results[number];
            const MeasuredCurve& curve = curve_of(points_[number]);
            if (result.tps() <= 0) continue;
            for (const FittedKey& key : fitted_keys()) {
                if ((key.scope == FittedKey::Scope::shared && !shared_too_) ||
                    key.of(curve.machine) == 0 || !key.matters(result, curve.machine))
                    continue;
                const std::size_t unknown = number_of(key, curve);
                const double now = std::log(key.of(curve.machine));
                const double span = slope_span * std::log(key.high / key.low);
                const double distance = now + span <= unknowns_[unknown].high ? span : -span;
                Machine machine = curve.machine;
                key.set(machine, std::exp(now + distance));
                trials.push_back({&points_[number], machine});
                probes.push_back({number, unknown, distance});
            }
        }
        const std::vector<Result> moved = simulate("runs for the slopes", trials);
        for (std::size_t index = 0; const auto& [point, unknown, distance] : probes)
            if (const double tps = moved[index++].tps(); tps > 0)
                points_[point].slopes[unknown] = std::log(tps / results[point].tps()) / distance;
    }

    std::vector<LinearError> errors_in(const std::vector<Result>& results,
                                       const std::string& fold_left_out = "") const {
        std::vector<LinearError> errors;
        for (std::size_t number = 0; const Point& point : points_)
            if (const double tps = results[number++].tps();
                tps > 0 && fold_of(point) != fold_left_out)
                errors.push_back({std::log(tps / measured(point).tps), point.slopes});
        return errors;
    }

    Validation scored(const std::vector<Result>& results) const {
        Validation validation = validation_;
        for (std::size_t number = 0; const Point& point : points_) {
            MeasuredPoint& target = validation.curves[point.curve].points[point.point];
            target.predicted_tps = results[number].tps();
            target.tps_interval = results[number++].prediction->tps_interval;
        }
        return validation;
    }

    std::optional<Validation> cross_validated(const std::vector<Result>& results) const {
        std::map<std::string, std::vector<double>> folds;
        std::vector<Trial> trials;
        for (const Point& point : points_) {
            const auto [fold, is_new] = folds.try_emplace(fold_of(point));
            if (is_new)
                fold->second =
                    least_error(unknowns_, errors_in(results, fold->first), reach_of_a_fold);
            trials.push_back({&point, machine_of(curve_of(point), fold->second)});
        }
        if (folds.size() < 2) return std::nullopt;
        return scored(simulate("runs left out of the fit", trials));
    }

    FittedMachine fitted_machine(const MeasuredCurve& curve,
                                 const std::optional<Validation>& left_out) const {
        FittedMachine fitted{machine_of(curve, values()), {}};
        for (const auto& [name, index] : numbers_)
            if (name.second.empty() || name.second == base_name(curve))
                fitted.sources[name.first->name] =
                    name.second.empty() ? "fitted, for all machines" : "fitted";
        fitted.machine.validated = left_out.has_value();
        fitted.sources["validated"] =
            left_out ? "checked on curves that were left out" : "one curve cannot be checked";
        if (!left_out) return fitted;

        for (const bool contended : {false, true}) {
            std::vector<double> errors;
            for (const MeasuredCurve& other : left_out->curves)
                for (const MeasuredPoint& point : other.points)
                    if (base_name(other) == base_name(curve) &&
                        point.point_class !=
                            (contended ? PointClass::other : PointClass::contended))
                        errors.push_back(
                            std::log1p(prediction_error(point.predicted_tps, point.tps)));
            if (errors.empty()) continue;
            const double error = std::min(quantile(errors, 0.8) / interval_deviations, 10.0);
            if (error > most_error_of_a_validated_machine) {
                fitted.machine.validated = false;
                fitted.sources["validated"] = "it is far from the curves that were left out";
            }
            double& assumed =
                contended ? fitted.machine.contended_error : fitted.machine.calm_error;
            // A few points can show that the error is large, but not that it is small.
            if (errors.size() < fewest_points_for_an_error && error <= assumed) continue;
            assumed = std::round(100 * error) / 100;
            fitted.sources[contended ? "contended_error" : "calm_error"] =
                fmt::format("from {} points that were left out", errors.size());
        }
        return fitted;
    }

    Validation validation_;
    bool shared_too_;
    const ValidationProgress& progress_;
    bool leaves_out_workloads_ = false;
    std::vector<Point> points_;
    std::vector<Unknown> unknowns_;
    std::map<UnknownName, std::size_t> numbers_; // In unknowns_.
};

}

Fit fit_machines(Validation validation, bool shared_too, const ValidationProgress& progress) {
    return Fitter(std::move(validation), shared_too, progress).fit();
}

}
