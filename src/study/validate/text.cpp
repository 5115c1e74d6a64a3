#include "rows.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace pgcontend {
namespace {

constexpr std::ptrdiff_t curves_shown = 8;

std::string percent(double fraction) {
    return fmt::format("{:.1f}%", 100 * fraction);
}

std::string rate(double tps) {
    return fmt::format("{:.{}f}", tps, tps < 100 ? 2 : 0);
}

std::string or_all(const std::string& name) {
    return name.empty() ? "all" : name;
}

// Without the settings that all curves share, which tell none apart.
std::string label(const Validation& validation, const MeasuredCurve& curve) {
    std::string text = curve.machine_name + ' ' + workload_name(curve.settings);
    for (const NamedValue& setting : curve.given) {
        const auto has_it = [&](const MeasuredCurve& other) {
            return std::ranges::count(other.given, setting) != 0;
        };
        if (!setting.key.starts_with("workload") && !std::ranges::all_of(validation.curves, has_it))
            text += fmt::format(" {}={}", setting.key, to_text(setting.value));
    }
    return text;
}

std::string accuracy_table(const Score& scores) {
    std::size_t machine_width = 7;
    std::size_t workload_width = 8;
    for (const Accuracy& group : scores.groups) {
        machine_width = std::max(machine_width, group.machine.size());
        workload_width = std::max(workload_width, group.workload.size());
    }
    std::string text;
    const auto add_line = [&](std::string_view machine, std::string_view workload,
                              const auto&... cells) {
        text += fmt::format("  {:<{}}  {:<{}}", machine, machine_width, workload, workload_width);
        text += fmt::format("  {:<9}  {:>6}  {:>7}  {:>7}  {:>5}\n", cells...);
    };
    const auto add_rows = [&](const std::vector<Accuracy>& rows) {
        for (const Accuracy& row : rows)
            add_line(or_all(row.machine), or_all(row.workload), name(row.point_class), row.points,
                     percent(row.median), percent(row.p90), fmt::format("{:.2f}", row.bias));
    };
    add_line("machine", "workload", "class", "points", "median", "p90", "bias");
    add_rows(scores.classes);
    text += '\n';
    add_rows(scores.groups);
    return text;
}

std::string worst_curves(const Validation& validation, const Score& scores, Scoring scoring) {
    std::string text = "\n  Worst curves, by median error:\n";
    const std::size_t shown = std::min<std::size_t>(scores.curves.size(), curves_shown);
    for (const CurveAccuracy& accuracy : std::span(scores.curves).first(shown)) {
        const MeasuredCurve& curve = validation.curves[accuracy.curve];
        const MeasuredPoint& point = curve.points[accuracy.worst_point];
        text +=
            fmt::format("  {:>7}  {}\n{:11}worst at clients = {} (line {}): {} tps modelled, {} "
                        "measured\n",
                        percent(accuracy.median), label(validation, curve), "", point.clients,
                        point.line, rate(scored_tps(point, scoring).value_or(0)), rate(point.tps));
    }
    return text;
}

std::string section(const Validation& validation, Scoring scoring, std::string_view title) {
    const Score scores = score(validation, scoring);
    if (scores.classes.empty()) return "";
    return fmt::format("\n{}\n\n{}{}", title, accuracy_table(scores),
                       worst_curves(validation, scores, scoring));
}

std::string clamped_curves(const Validation& validation) {
    std::string text;
    for (const MeasuredCurve& curve : validation.curves)
        if (curve.work_is_clamped)
            text += fmt::format("  line {}: {}\n", curve.line, label(validation, curve));
    if (text.empty()) return "";
    return "\nWork was clamped at 0 for these curves: even so, one modelled client is slower than "
           "measured.\n" +
           text;
}

}

std::string render_text(const Validation& validation) {
    std::size_t points = 0;
    std::size_t curves = 0;
    for (const MeasuredCurve& curve : validation.curves) {
        points += scored_points(curve);
        if (!curve.points.empty()) ++curves;
    }
    return fmt::format("{}: modelled against measured tps, at {} of {} points, on {}\n"
                       "error = max(modelled/measured, measured/modelled) - 1; bias = median of "
                       "modelled/measured\n",
                       validation.file, points, validation.scorable_points,
                       counted(curves, "curve", "curves")) +
           section(validation, Scoring::own_work,
                   "Each curve from its own one-client tps. One-client points are not scored.") +
           section(validation, Scoring::what_if,
                   "What-if: other designs and allocators, from the one-client tps of pg17 with "
                   "glibc, or\nelse of the first matching curve. One-client points are scored.") +
           clamped_curves(validation);
}

}
