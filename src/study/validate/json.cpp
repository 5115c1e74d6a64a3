#include "pgcontend/stats/json.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/stats/render.hpp"
#include "pgcontend/study/validate.hpp"

namespace pgcontend {
namespace {

Json json_of(const Accuracy& accuracy) {
    Json object;
    if (!accuracy.machine.empty()) object["machine"] = accuracy.machine;
    if (!accuracy.workload.empty()) object["workload"] = accuracy.workload;
    object["class"] = name(accuracy.point_class);
    object["points"] = accuracy.points;
    object["median"] = accuracy.median;
    object["p90"] = accuracy.p90;
    object["bias"] = accuracy.bias;
    return object;
}

Json json_of(const Score& scores) {
    if (scores.classes.empty()) return nullptr;
    Json object;
    for (const Accuracy& accuracy : scores.classes)
        object[name(accuracy.point_class)] = json_of(accuracy);
    for (const Accuracy& accuracy : scores.groups)
        object["groups"].push_back(json_of(accuracy));
    return object;
}

Json given_settings(const Settings& settings) {
    Json object = Json::object();
    for (const auto& [key, value] : describe(settings))
        if (settings.is_given(key) && key != "clients") object[key] = json_value(value);
    return object;
}

Json json_of(const ValidationOptions& options) {
    Json settings = Json::array();
    for (const Assignment& setting : options.settings)
        settings.push_back(setting.key + '=' + setting.value);
    return {{"filter", options.filters},
            {"sample", options.sample},
            {"seed", options.seed},
            {"set", settings},
            {"machine_set", options.machine_changes},
            {"what_if", options.what_if}};
}

void add_points(Json& points, const Validation& validation, const MeasuredCurve& curve) {
    const Json settings = given_settings(curve.settings);
    const std::string workload = workload_name(curve.settings);
    for (const MeasuredPoint& point : curve.points) {
        Json& object = points.emplace_back();
        object["line"] = point.line;
        object["curve"] = curve.line;
        object["machine"] = curve.machine_name;
        object["workload"] = workload;
        object["settings"] = settings;
        object["clients"] = point.clients;
        object["class"] = name(point.point_class);
        object["scored"] = point.is_scored();
        object["work_us"] = 1e6 * to_seconds(curve.work);
        object["work_clamped"] = curve.work_is_clamped;
        object["real_tps"] = point.tps;
        object["predicted_tps"] = point.predicted_tps;
        object["error"] = prediction_error(point.predicted_tps, point.tps);
        Json& what_if = object["what_if"];
        if (!point.what_if_tps || !curve.baseline) continue;
        what_if["baseline"] = validation.curves[*curve.baseline].line;
        what_if["predicted_tps"] = *point.what_if_tps;
        what_if["error"] = prediction_error(*point.what_if_tps, point.tps);
    }
}

}

std::string render_json(const Validation& validation) {
    Json document;
    document["format"] = output_format;
    document["kind"] = "validation";
    document["file"] = validation.file;
    document["options"] = json_of(validation.options);
    document["scorable_points"] = validation.scorable_points;
    document["error"] = json_of(score(validation, Scoring::own_work));
    document["what_if_error"] = json_of(score(validation, Scoring::what_if));
    document["warnings"] = validation.warnings;
    Json& points = document["points"] = Json::array();
    for (const MeasuredCurve& curve : validation.curves)
        add_points(points, validation, curve);
    return json_line(document);
}

}
