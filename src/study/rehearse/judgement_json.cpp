#include "render.hpp"

#include "pgcontend/stats/json.hpp"
#include "pgcontend/study/rehearse/judgement.hpp"

namespace pgcontend::rehearse {
namespace {

Json seconds_json(const std::optional<Duration>& time) {
    return time ? Json(to_seconds(*time)) : Json();
}

Json statement_json(const StatementReport& report, const StatementFate& fate) {
    Json stalled = Json::Array();
    for (const auto& [who, stalls] : fate.stalled)
        stalled.push_back(
            {{"who", who}, {"queries", stalls.queries}, {"longest_s", to_seconds(stalls.longest)}});
    const auto range = report.time_range();
    return {{"file", report.file},
            {"line", report.line},
            {"sql", report.sql},
            {"transaction", report.transaction},
            {"locks",
             output::array_of(report.locks,
                              [](const TakenLock& lock) -> Json {
                                  return {{"relation", lock.relation}, {"mode", name(lock.mode)}};
                              })},
            {"lock_entries", report.lock_entries},
            {"work", work_keys[static_cast<std::size_t>(report.work)]},
            {"time_s", seconds_json(report.time)},
            {"time_range_s", report.time ? Json(range) : Json()},
            {"hold_s", seconds_json(fate.hold ? fate.hold : report.time)},
            {"waited_s", to_seconds(fate.waited)},
            {"failed", fate.has_failed},
            {"failed_halfway", fate.has_failed_halfway},
            {"stalled", stalled}};
}

Json scenario_json(const Scenario& scenario) {
    const Timeline& timeline = scenario.timeline;
    return {{"luck", scenario.luck.empty() ? Json() : Json(scenario.luck)},
            {"verdict", verdict_keys[static_cast<std::size_t>(timeline.verdict)]},
            {"ended_s", to_seconds(timeline.ended)},
            {"longest_s", to_seconds(timeline.stalls.longest)},
            {"queries", timeline.stalls.queries},
            {"drain_s", to_seconds(timeline.drain())},
            {"abridged", timeline.stalls.is_abridged}};
}

Json rehearsals_json(const Rehearsals& rehearsals, const std::optional<Duration>& max_stall) {
    const bool was_run = !rehearsals.scenarios.empty();
    Json statements = Json::Array();
    for (std::size_t index = 0; const StatementReport& report : rehearsals.statements)
        statements.push_back(statement_json(
            report, was_run ? rehearsals.worst().timeline.statements[index++] : StatementFate{}));
    return {{"statements", statements},
            {"usual", was_run ? scenario_json(rehearsals.scenarios.front()) : Json()},
            {"worst", was_run ? scenario_json(rehearsals.worst()) : Json()},
            {"chance", rehearsals.chance},
            {"passed", max_stall ? Json(rehearsals.passes(*max_stall)) : Json()}};
}

}

std::string render_json(const Judgement& judgement, const std::optional<std::string>& machine) {
    const Request& request = judgement.request;
    const Rehearsals& rehearsals = judgement.rehearsals;
    Json object{{"modelled", true}};
    if (!rehearsals.scenarios.empty())
        object = timeline_json(rehearsals.worst().timeline,
                               {judgement.settings, request.paths.front(), machine});
    if (!judgement.doubts.empty() || rehearsals.scenarios.empty()) object["confident"] = false;

    Json safer;
    if (judgement.safer)
        safer = rehearsals_json(judgement.safer->rehearsals, request.max_stall)
                    .update({{"sql", judgement.safer->sql},
                             {"retries", judgement.safer->retries},
                             {"cautions", judgement.safer->cautions}});
    Json rates;
    for (const auto& [key, rate] : work_rate_keys)
        rates[key] = request.rates.*rate;
    const LockTableNeed& need = judgement.lock_table;
    object.update(rehearsals_json(rehearsals, request.max_stall))
        .update({{"schema", request.schema},
                 {"release", judgement.release},
                 {"max_stall_s", seconds_json(request.max_stall)},
                 {"work_rates", rates},
                 {"unknown_sizes", judgement.unknown_sizes},
                 {"lock_table",
                  {{"entries", need.entries},
                   {"sized_for", need.sized_for},
                   {"max_locks_per_transaction", need.max_locks_per_transaction}}},
                 {"exhausted", output::array_of(judgement.exhaustions,
                                                [](const Exhaustion& full) -> Json {
                                                    return {{"what", full.what},
                                                            {"limit", full.limit},
                                                            {"time_s", to_seconds(full.time)}};
                                                })},
                 {"safer", safer},
                 {"doubts", judgement.doubts},
                 {"notes", judgement.notes}});
    return output::render_document("rehearsal", object);
}

}
