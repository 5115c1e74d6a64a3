#include "pgcontend/config/load.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/output/wording.hpp"
#include "pgcontend/study/validate.hpp"

#include <algorithm>

namespace pgcontend {
namespace {

// The settings that any curve gives, in the manual's order.
std::vector<std::string> setting_columns(const Validation& validation) {
    std::vector<std::string> keys;
    for (const NamedValue& setting : describe(Settings{}))
        if (std::ranges::any_of(validation.curves, [&](const MeasuredCurve& curve) {
                return std::ranges::count(curve.given, setting.key, &NamedValue::key) != 0;
            }))
            keys.push_back(setting.key);
    return keys;
}

void add_prediction(output::Json::Array& row, std::optional<double> predicted, double real) {
    row.emplace_back(predicted ? output::decimals(*predicted, 3) : "");
    row.emplace_back(predicted ? output::decimals(prediction_error(*predicted, real), 4) : "");
}

}

std::string render_csv(const Validation& validation) {
    const std::vector<std::string> keys = setting_columns(validation);
    output::Table table{"", {"format", "line", "curve", "machine"}};
    table.columns.insert(table.columns.end(), keys.begin(), keys.end());
    table.columns.insert(table.columns.end(),
                         {"clients", "class", "scored", "work_us", "work_clamped", "real_tps",
                          "predicted_tps", "error", "what_if_tps", "what_if_error", "kind",
                          "tps_interval_low", "tps_interval_high"});
    for (const MeasuredCurve& curve : validation.curves)
        for (const MeasuredPoint& point : curve.points) {
            output::Json::Array row{output::format_version, point.line, curve.line,
                                    curve.machine_name};
            for (const std::string& key : keys)
                row.emplace_back(curve.settings.is_given(key) ? setting_text(curve.settings, key)
                                                              : "");
            row.insert(row.end(), {point.clients, name(point.point_class), int{point.is_scored()},
                                   output::decimals(1e6 * to_seconds(curve.work.steady), 3),
                                   int{curve.work.reachable_tps.has_value()}, to_text(point.tps)});
            add_prediction(row, point.predicted_tps, point.tps);
            add_prediction(row, point.what_if_tps, point.tps);
            row.emplace_back("validation");
            for (const double end : point.tps_interval)
                row.emplace_back(output::decimals(end, 3));
            table.rows.push_back(std::move(row));
        }
    return render_csv(table);
}

}
