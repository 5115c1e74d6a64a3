#include "json.hpp"

#include "pgcontend/stats/json.hpp"

namespace pgcontend {
namespace {

Json remedy_json(const Remedy& remedy) {
    Json json{{"keys", remedy.keys}, {"title", remedy.title}};
    if (!remedy.reason.empty()) {
        json["reason"] = remedy.reason;
        return json;
    }
    json["settings"] = remedy.settings;
    json["gain"] = remedy.gain;
    json["gain_range"] = remedy.gain_range;
    if (!remedy.gains_alone.empty()) json["gains_alone"] = remedy.gains_alone;
    json["ties_with"] = remedy.ties_with;
    json["cost"] = remedy.cost;
    json["statements"] = remedy.statements;
    json["undo"] = remedy.undo;
    json["steps"] = remedy.steps;
    json["cautions"] = remedy.cautions;
    return json;
}

Json comparison_json(const Comparison& comparison) {
    return {{"figure", comparison.figure},
            {"observed", comparison.observed},
            {"modelled", comparison.modelled},
            {"agrees", comparison.agrees},
            {"is_evidence", comparison.is_evidence}};
}

Json overflow_json(const Overflow& overflow) {
    Json tables = Json::Array();
    for (const Overflow::Table& table : overflow.tables)
        tables.push_back({{"name", table.name}, {"overflows", table.locks}});
    return {{"transaction", overflow.transaction},
            {"share", overflow.share},
            {"relation_locks", overflow.locks},
            {"overflows", overflow.overflows},
            {"tables", tables}};
}

}

Json json_of(const Advice& advice) {
    const LockTableLimit& table = advice.lock_table;
    const auto predicted = [&](double figure) {
        return advice.cannot_predict.empty() ? Json(figure) : Json();
    };
    Json json{
        {"engine", "model"},
        {"workload", advice.now.workload},
        {"machine", advice.now.prediction->machine},
        {"clients", advice.now.clients()},
        {"confident", advice.is_confident()},
        {"coverage", coverage_json(advice.now.coverage)},
        {"cannot_predict", advice.cannot_predict.empty() ? Json() : Json(advice.cannot_predict)},
        {"observed", output::array_of(advice.comparisons, comparison_json)},
        {"bottleneck", advice.bottleneck()},
        {"evidence", advice.cannot_predict.empty() ? advice.evidence : std::vector<std::string>{}},
        {"hot_rows", advice.hot_rows ? hot_rows_json(*advice.hot_rows) : Json()},
        {"capacity_by_flush_time", advice.capacity_by_flush_time},
        {"tps", predicted(advice.now.tps())},
        {"capacity_tps", predicted(advice.capacity)},
        {"headroom", predicted(advice.headroom)},
        {"overflow", output::array_of(advice.overflows, overflow_json)},
        {"remedies", output::array_of(advice.remedies, remedy_json)},
        {"will_not_help", output::array_of(advice.will_not_help, remedy_json)},
        {"range_over", advice.range_over},
        {"smallest_max_locks_per_transaction", advice.max_locks_for_fast_path()},
        {"lock_table",
         {{"transaction", table.transaction},
          {"max_connections", table.max_connections},
          {"runs_out_at_clients", table.runs_out_at},
          {"max_locks_per_transaction", table.cure},
          {"runs_out_again_at_clients", table.runs_out_again_at}}},
        {"cautions", advice.cautions},
        {"unreleased", advice.unreleased},
    };
    return json.update(settings_json(advice.asked));
}

std::string render_json(const Advice& advice) {
    return output::render_document("advice", json_of(advice));
}

}
