#include "pgcontend/config/csv.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/stats/render.hpp"
#include "pgcontend/study/validate.hpp"

#include <fmt/core.h>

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

std::string setting_cells(const MeasuredCurve& curve, const std::vector<std::string>& keys) {
    std::string cells = csv_text(curve.machine_name);
    for (const NamedValue& setting : describe(curve.settings))
        if (std::ranges::count(keys, setting.key) != 0)
            cells += ',' + (curve.settings.is_given(setting.key) ? csv_text(to_text(setting.value))
                                                                 : std::string());
    return cells;
}

std::string prediction_cells(std::optional<double> predicted, double real) {
    if (!predicted) return ",";
    return fmt::format("{:.3f},{:.4f}", *predicted, prediction_error(*predicted, real));
}

}

std::string render_csv(const Validation& validation) {
    const std::vector<std::string> keys = setting_columns(validation);
    std::string text = "format,line,curve,machine,";
    for (const std::string& key : keys)
        text += key + ',';
    text += "clients,class,scored,work_us,work_clamped,real_tps,predicted_tps,error,what_if_tps,"
            "what_if_error\n";
    for (const MeasuredCurve& curve : validation.curves) {
        const std::string settings = setting_cells(curve, keys);
        for (const MeasuredPoint& point : curve.points)
            text += fmt::format("{},{},{},{},{},{},{:d},{:.3f},{:d},{},{},{}\n", output_format,
                                point.line, curve.line, settings, point.clients,
                                name(point.point_class), point.is_scored(),
                                1e6 * to_seconds(curve.work), curve.work_is_clamped, point.tps,
                                prediction_cells(point.predicted_tps, point.tps),
                                prediction_cells(point.what_if_tps, point.tps));
    }
    return text;
}

}
