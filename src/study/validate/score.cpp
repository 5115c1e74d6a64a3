#include "rows.hpp"

#include "pgcontend/config/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

namespace pgcontend {
namespace {

double error_of(double ratio) {
    return prediction_error(ratio, 1);
}

struct Scored {
    std::vector<double> ratios;
    std::vector<double> widths;
    double inside = 0;

    void add(const MeasuredPoint& point, double predicted) {
        ratios.push_back(predicted / point.tps);
        const auto [low, high] = point.tps_interval;
        widths.push_back(quotient(high, low));
        inside += low <= point.tps && point.tps <= high ? 1 : 0;
    }
};

std::vector<double> errors_of(std::vector<double> ratios) {
    std::ranges::transform(ratios, ratios.begin(), error_of);
    return ratios;
}

}

double quantile(std::vector<double> values, double fraction) {
    std::ranges::sort(values);
    const double rank = fraction * static_cast<double>(values.size() - 1);
    const double below = values[static_cast<std::size_t>(std::floor(rank))];
    const double above = values[static_cast<std::size_t>(std::ceil(rank))];
    return std::isinf(above) ? above : std::lerp(below, above, rank - std::floor(rank));
}

double prediction_error(double predicted, double real) {
    if (predicted <= 0) return std::numeric_limits<double>::infinity();
    return std::max(predicted / real, real / predicted) - 1;
}

std::optional<double> scored_tps(const MeasuredPoint& point, Scoring scoring) {
    if (scoring == Scoring::what_if) return point.what_if_tps;
    if (!point.is_scored()) return std::nullopt;
    return point.predicted_tps;
}

Score score(const Validation& validation, Scoring scoring) {
    Score result;
    std::map<std::tuple<std::string, std::string, PointClass>, Scored> groups;
    for (std::size_t index = 0; index < validation.curves.size(); ++index) {
        const MeasuredCurve& curve = validation.curves[index];
        const std::string all;
        const std::string workload = workload_name(curve.settings);
        CurveAccuracy accuracy{.curve = index};
        std::vector<double> errors;
        double worst = -1;
        for (std::size_t number = 0; number < curve.points.size(); ++number) {
            const MeasuredPoint& point = curve.points[number];
            const auto predicted = scored_tps(point, scoring);
            if (!predicted) continue;
            for (const std::string& machine : {all, curve.machine_name})
                for (const std::string& kind : {all, workload})
                    groups[{machine, kind, point.point_class}].add(point, *predicted);
            errors.push_back(prediction_error(*predicted, point.tps));
            if (errors.back() > worst) accuracy.worst_point = number;
            worst = std::max(worst, errors.back());
        }
        if (errors.empty()) continue;
        accuracy.median = quantile(errors, 0.5);
        result.curves.push_back(accuracy);
    }
    std::ranges::stable_sort(result.curves, std::greater{}, &CurveAccuracy::median);

    for (const auto& [group, scored] : groups) {
        const auto& [machine, workload, point_class] = group;
        const std::vector<double> errors = errors_of(scored.ratios);
        Accuracy accuracy{point_class,
                          machine,
                          workload,
                          errors.size(),
                          quantile(errors, 0.5),
                          quantile(errors, 0.9),
                          quantile(scored.ratios, 0.5)};
        if (scoring == Scoring::own_work) {
            accuracy.inside = quotient(scored.inside, errors.size());
            accuracy.width = quantile(scored.widths, 0.5);
        }
        (machine.empty() && workload.empty() ? result.classes : result.groups).push_back(accuracy);
    }
    return result;
}

std::vector<std::string> errors_beyond(const Validation& validation, double median, double p90) {
    std::vector<std::string> sentences;
    for (const Scoring scoring : {Scoring::own_work, Scoring::what_if})
        for (const Accuracy& accuracy : score(validation, scoring).classes)
            if (accuracy.median > median || accuracy.p90 > p90)
                sentences.push_back(fmt::format(
                    "the {}error of {} points has a median of {:.1f}% and a 90th percentile of "
                    "{:.1f}%; the limits are {:g}% and {:g}%",
                    scoring == Scoring::what_if ? "what-if " : "", name(accuracy.point_class),
                    100 * accuracy.median, 100 * accuracy.p90, 100 * median, 100 * p90));
    return sentences;
}

std::string_view name(PointClass point_class) {
    if (point_class == PointClass::all) return "all";
    return point_class == PointClass::contended ? "contended" : "other";
}

}
