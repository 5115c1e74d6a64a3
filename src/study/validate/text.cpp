#include "rows.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/output/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace pgcontend {
namespace {

using output::percent, output::rate;

constexpr std::ptrdiff_t curves_shown = 8;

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

std::string worst_curves(const Validation& validation, const Score& scores, Scoring scoring) {
    output::Table table{"", {{"", percent}, ""}};
    const std::size_t shown = std::min<std::size_t>(scores.curves.size(), curves_shown);
    for (const CurveAccuracy& accuracy : std::span(scores.curves).first(shown)) {
        const MeasuredCurve& curve = validation.curves[accuracy.curve];
        const MeasuredPoint& point = curve.points[accuracy.worst_point];
        table.rows.push_back({accuracy.median, label(validation, curve)});
        table.rows.push_back(
            {"", fmt::format("worst at clients = {} (line {}): {} tps modelled, {} measured",
                             point.clients, point.line,
                             rate(scored_tps(point, scoring).value_or(0)), rate(point.tps))});
    }
    return "\n  Worst curves, by median error:\n" + render_text(table, "    ");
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
        if (curve.work.reachable_tps)
            text += fmt::format("  line {}: {}\n", curve.line, label(validation, curve));
    if (text.empty()) return "";
    return "\nWork was clamped at 0 for these curves: even so, one modelled client is slower than "
           "measured.\n" +
           text;
}

}

std::string accuracy_table(const Score& scores) {
    output::Table table{"",
                        {"machine",
                         "workload",
                         "class",
                         "points",
                         {"median", percent},
                         {"p90", percent},
                         {"bias", output::decimals<2>}}};
    if (scores.classes.front().inside)
        table.columns.insert(table.columns.end(),
                             {{"inside", percent}, {"width", output::decimals<2>}});
    const auto add_rows = [&](const std::vector<Accuracy>& rows) {
        for (const Accuracy& row : rows) {
            table.rows.push_back({or_all(row.machine), or_all(row.workload), name(row.point_class),
                                  row.points, row.median, row.p90, row.bias});
            if (row.inside)
                table.rows.back().insert(table.rows.back().end(), {row.inside, row.width});
        }
    };
    add_rows(scores.classes);
    table.rows.emplace_back();
    add_rows(scores.groups);
    return render_text(table, "  ");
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
                       "modelled/measured\n"
                       "inside = the share within their intervals; width = median of high/low\n",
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
