#include "render.hpp"

#include "pgcontend/stats/json.hpp"

namespace pgcontend::rehearse {
namespace {

using output::array_of;

constexpr std::array event_keys{
    "asked",     "waits",     "got",         "timed_out", "deadlock", "out_of_shared_memory",
    "cancelled", "committed", "rolled_back", "gave_up"};

Json blocker_json(const Blocker& blocker) {
    return {{"who", blocker.who}, {"holds", blocker.holds}};
}

Json sample_json(const Sample& sample) {
    return {{"time_s", to_seconds(sample.time)},
            {"on_locks", sample.on_locks},
            {"at_pooler", sample.at_pooler},
            {"at_clients", sample.at_clients}};
}

Json event_json(const Event& event) {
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
    if (event.kind == waits) object["blockers"] = array_of(event.blockers, blocker_json);
    return object;
}

Json blocking_json(const Blocking& blocking) {
    return {{"from_s", to_seconds(blocking.from)},
            {"until_s", to_seconds(blocking.until)},
            {"who", blocking.who},
            {"sessions", blocking.sessions},
            {"target", blocking.target},
            {"mode", name(blocking.mode)},
            {"blockers", array_of(blocking.blockers, blocker_json)}};
}

}

Json timeline_json(const Timeline& timeline, const Inputs& inputs) {
    const Stalls& stalls = timeline.stalls;
    Json failures = Json::Object();
    for (const auto& [failure, queries] : timeline.failures)
        failures[failure] = queries;
    Json object{
        {"modelled", true},
        {"workload", timeline.workload},
        {"coverage", coverage_json(timeline.coverage)},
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
        {"traffic", {{"commits", timeline.queries}, {"failures", failures}}},
        {"queued",
         {{"queries", stalls.queries},
          {"unfinished", stalls.unfinished},
          {"total_s", stalls.total_seconds},
          {"longest_s", to_seconds(stalls.longest)},
          {"longest_from_s", to_seconds(stalls.longest_from)},
          {"last_end_s", to_seconds(stalls.last_end)},
          {"peak", sample_json(timeline.peak)}}},
        {"events", array_of(timeline.events, event_json)},
        {"blocking", array_of(timeline.blocking, blocking_json)},
        {"series", array_of(timeline.series, sample_json)},
        {"notes", timeline.notes},
        {"machine", inputs.machine},
    };
    return object.update(settings_json(inputs.settings));
}

std::string render_json(const Timeline& timeline, const Inputs& inputs) {
    return output::render_document("rehearsal", timeline_json(timeline, inputs));
}

}
