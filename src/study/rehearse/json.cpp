#include "pgcontend/stats/json.hpp"
#include "pgcontend/study/rehearse/rehearse.hpp"

namespace pgcontend::rehearse {
namespace {

constexpr int timeline_format = 1;
constexpr std::array verdict_keys{"got_through", "gave_up", "cancelled", "unfinished"};
constexpr std::array event_keys{
    "asked",     "waits",     "got",         "timed_out", "deadlock", "out_of_shared_memory",
    "cancelled", "committed", "rolled_back", "gave_up"};

Json json_of(const Blocker& blocker) {
    return {{"who", blocker.who}, {"holds", blocker.holds}};
}

Json json_of(const Sample& sample) {
    return {{"time_s", to_seconds(sample.time)},
            {"on_locks", sample.on_locks},
            {"at_pooler", sample.at_pooler},
            {"at_clients", sample.at_clients}};
}

template <class T>
Json json_of(const std::vector<T>& items);

Json json_of(const Event& event) {
    Json object{{"time_s", to_seconds(event.time)},
                {"event", event_keys[static_cast<std::size_t>(event.kind)]},
                {"who", event.who}};
    if (event.attempt > 0) {
        object["transaction"] = event.transaction;
        object["attempt"] = event.attempt;
    }
    if (!event.target.empty()) {
        object["target"] = event.target;
        object["mode"] = name(event.mode);
    }
    using enum Event::Kind;
    if (event.kind == asked || event.kind == got || event.kind == committed ||
        event.kind == rolled_back)
        object["locks"] = event.locks;
    if (event.kind == waits) object["blockers"] = json_of(event.blockers);
    return object;
}

Json json_of(const Blocking& blocking) {
    return {{"from_s", to_seconds(blocking.from)},
            {"until_s", to_seconds(blocking.until)},
            {"who", blocking.who},
            {"sessions", blocking.sessions},
            {"target", blocking.target},
            {"mode", name(blocking.mode)},
            {"blockers", json_of(blocking.blockers)}};
}

template <class T>
Json json_of(const std::vector<T>& items) {
    Json array = Json::array();
    for (const T& item : items)
        array.push_back(json_of(item));
    return array;
}

}

std::string render_json(const Timeline& timeline, const Inputs& inputs) {
    const Stalls& stalls = timeline.stalls;
    const Json object{
        {"format", timeline_format},
        {"modelled", true},
        {"workload", timeline.workload},
        {"coverage", timeline.coverage ? pgcontend::json_of(*timeline.coverage) : Json()},
        {"confident", timeline.is_confident()},
        {"clients", timeline.clients},
        {"processors", timeline.processors > 0 ? Json(timeline.processors) : Json()},
        {"seed", timeline.seed},
        {"length_s", to_seconds(timeline.length)},
        {"migration",
         {{"file", inputs.migration_file},
          {"verdict", verdict_keys[static_cast<std::size_t>(timeline.verdict)]},
          {"ended_s", to_seconds(timeline.ended)},
          {"transactions", timeline.transactions},
          {"committed", timeline.committed}}},
        {"traffic", {{"commits", timeline.queries}, {"failures", timeline.failures}}},
        {"queued",
         {{"queries", stalls.queries},
          {"unfinished", stalls.unfinished},
          {"total_s", stalls.total_seconds},
          {"longest_s", to_seconds(stalls.longest)},
          {"longest_from_s", to_seconds(stalls.longest_from)},
          {"last_end_s", to_seconds(stalls.last_end)},
          {"peak", json_of(timeline.peak)}}},
        {"events", json_of(timeline.events)},
        {"blocking", json_of(timeline.blocking)},
        {"series", json_of(timeline.series)},
        {"notes", timeline.notes},
        {"machine", or_null(inputs.machine)},
        {"settings", json_object(describe(inputs.settings))},
        {"given_settings", given_keys(inputs.settings)},
    };
    return json_line(object);
}

}
