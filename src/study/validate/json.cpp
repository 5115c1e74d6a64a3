#include "pgcontend/stats/json.hpp"
#include "pgcontend/study/validate.hpp"

namespace pgcontend {
namespace {

Json json_of(const Accuracy& accuracy) {
    Json object;
    if (!accuracy.machine.empty()) object["machine"] = accuracy.machine;
    if (!accuracy.workload.empty()) object["workload"] = accuracy.workload;
    return object.update({{"class", name(accuracy.point_class)},
                          {"points", accuracy.points},
                          {"median", accuracy.median},
                          {"p90", accuracy.p90},
                          {"bias", accuracy.bias},
                          {"inside", accuracy.inside},
                          {"width", accuracy.width}});
}

// Null if nothing was scored.
Json json_of(const Score& scores) {
    Json object;
    for (const Accuracy& accuracy : scores.classes)
        object[name(accuracy.point_class)] = json_of(accuracy);
    for (const Accuracy& accuracy : scores.groups)
        object["groups"].push_back(json_of(accuracy));
    return object;
}

Json given_settings(const Settings& settings) {
    Json object = Json::Object();
    for (const auto& [key, value] : describe(settings))
        if (settings.is_given(key) && key != "clients") object[key] = value;
    return object;
}

Json json_of(const ValidationOptions& options) {
    Json::Array settings;
    for (const Assignment& setting : options.settings)
        settings.emplace_back(setting.key + '=' + setting.value);
    return {{"filter", options.filters},
            {"sample", options.sample},
            {"seed", options.seed},
            {"set", settings},
            {"machine_set", options.machine_changes},
            {"what_if", options.what_if}};
}

Json point_json(const Validation& validation, const MeasuredCurve& curve,
                const MeasuredPoint& point) {
    Json what_if;
    if (point.what_if_tps && curve.baseline)
        what_if = {{"baseline", validation.curves[*curve.baseline].line},
                   {"predicted_tps", *point.what_if_tps},
                   {"error", prediction_error(*point.what_if_tps, point.tps)}};
    return {
        {"line", point.line},
        {"curve", curve.line},
        {"machine", curve.machine_name},
        {"workload", workload_name(curve.settings)},
        {"settings", given_settings(curve.settings)},
        {"clients", point.clients},
        {"class", name(point.point_class)},
        {"scored", point.is_scored()},
        {"work_us", 1e6 * to_seconds(curve.work.steady)},
        {"work_clamped", curve.work.reachable_tps.has_value()},
        {"real_tps", point.tps},
        {"predicted_tps", point.predicted_tps},
        {"tps_interval", point.tps_interval},
        {"error", prediction_error(point.predicted_tps, point.tps)},
        {"what_if", what_if},
    };
}

}

std::string render_json(const Validation& validation) {
    Json document{
        {"file", validation.file},
        {"options", json_of(validation.options)},
        {"scorable_points", validation.scorable_points},
        {"error", json_of(score(validation, Scoring::own_work))},
        {"what_if_error", json_of(score(validation, Scoring::what_if))},
        {"warnings", validation.warnings},
        {"points", Json::Array()},
    };
    for (const MeasuredCurve& curve : validation.curves)
        for (const MeasuredPoint& point : curve.points)
            document["points"].push_back(point_json(validation, curve, point));
    return output::render_document("validation", std::move(document));
}

}
