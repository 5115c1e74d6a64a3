#include "pgcontend/stats/json.hpp"
#include "pgcontend/stats/render.hpp"
#include "pgcontend/study/advise.hpp"

namespace pgcontend {
namespace {

Json json_of(const Remedy& remedy) {
    Json json{{"keys", remedy.keys}, {"title", remedy.title}};
    if (!remedy.reason.empty()) {
        json["reason"] = remedy.reason;
        return json;
    }
    json["settings"] = json_object(remedy.settings);
    json["gain"] = or_null(remedy.gain);
    json["gain_range"] = or_null(remedy.gain_range);
    if (!remedy.gains_alone.empty()) json["gains_alone"] = remedy.gains_alone;
    json["cost"] = remedy.cost;
    json["statements"] = remedy.statements;
    json["undo"] = remedy.undo;
    json["steps"] = remedy.steps;
    json["cautions"] = remedy.cautions;
    return json;
}

Json json_of(const Comparison& comparison) {
    return {{"figure", comparison.figure},
            {"observed", comparison.observed},
            {"modelled", comparison.modelled},
            {"agrees", comparison.agrees},
            {"is_evidence", comparison.is_evidence}};
}

Json json_of(const Overflow& overflow) {
    Json tables = Json::array();
    for (const Overflow::Table& table : overflow.tables)
        tables.push_back({{"name", table.name}, {"overflows", table.locks}});
    return {{"transaction", overflow.transaction},
            {"share", overflow.share},
            {"relation_locks", overflow.locks},
            {"overflows", overflow.overflows},
            {"tables", tables}};
}

template <class T>
Json array_of(const std::vector<T>& items) {
    Json array = Json::array();
    for (const T& item : items)
        array.push_back(json_of(item));
    return array;
}

}

std::string render_json(const Advice& advice) {
    const LockTableLimit& table = advice.lock_table;
    const auto predicted = [&](double figure) {
        return advice.cannot_predict.empty() ? Json(figure) : Json();
    };
    const Json json{
        {"format", output_format},
        {"engine", "model"},
        {"workload", advice.now.workload},
        {"machine", advice.now.prediction->machine},
        {"clients", advice.now.clients()},
        {"confident", advice.is_confident()},
        {"coverage", advice.now.coverage ? json_of(*advice.now.coverage) : Json()},
        {"cannot_predict", advice.cannot_predict.empty() ? Json() : Json(advice.cannot_predict)},
        {"observed", array_of(advice.comparisons)},
        {"bottleneck", advice.bottleneck()},
        {"tps", predicted(advice.now.tps())},
        {"capacity_tps", predicted(advice.capacity)},
        {"headroom", predicted(advice.headroom)},
        {"overflow", array_of(advice.overflows)},
        {"remedies", array_of(advice.remedies)},
        {"will_not_help", array_of(advice.will_not_help)},
        {"range_over", advice.range_over},
        {"smallest_max_locks_per_transaction", or_null(advice.max_locks_for_fast_path())},
        {"lock_table",
         {{"transaction", table.transaction},
          {"max_connections", table.max_connections},
          {"runs_out_at_clients", or_null(table.runs_out_at)},
          {"max_locks_per_transaction", or_null(table.cure)},
          {"runs_out_again_at_clients", or_null(table.runs_out_again_at)}}},
        {"cautions", advice.cautions},
        {"unreleased", advice.unreleased},
        {"settings", json_object(describe(advice.asked))},
        {"given_settings", given_keys(advice.asked)},
    };
    return json_line(json);
}

}
