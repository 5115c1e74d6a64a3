#include "pgcontend/stats/json.hpp"
#include "../advise/json.hpp"
#include "findings.hpp"

#include <fmt/chrono.h>

#include <algorithm>

namespace pgcontend::diagnosis {
namespace {

constexpr std::size_t most_pids_listed = 100;

Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

// A query id has more digits than JavaScript's numbers, so it is text.
Json statement_json(const observe::Statement& statement) {
    Json json{
        {"name", statement.outline.name()},
        {"query_id", or_null(statement.query_id != 0 ? std::to_string(statement.query_id) : "")}};
    if (!statement.text.empty()) json["text"] = statement.text;
    return json;
}

Json by_wait_json(const Measures::ByWait& active, double whole) {
    std::vector<std::pair<std::string, double>> waits(active.begin(), active.end());
    std::ranges::stable_sort(waits, std::greater{}, [](const auto& wait) { return wait.second; });
    Json json = Json::Object();
    for (const auto& [label, sessions] : waits)
        json[label] = sessions / whole;
    return json;
}

Json cost_json(const Recording& recording) {
    std::size_t looks = 0;
    Duration total{}, longest{};
    for (const Sample& sample : recording.samples) {
        if (!sample.look) continue;
        ++looks;
        total += sample.look->cost;
        longest = std::max(longest, sample.look->cost);
    }
    return {{"samples", recording.samples.size()},
            {"sampling_s", to_seconds(recording.sampling_cost)},
            {"looks", looks},
            {"looking_s", to_seconds(total)},
            {"longest_look_s", to_seconds(longest)}};
}

Json server_json(const Findings& found) {
    const Recording& recording = found.recording;
    const Measures& measures = found.measures;
    const double seconds = to_seconds(recording.length());
    const std::time_t began = std::chrono::floor<std::chrono::seconds>(recording.origin).count();
    return {
        {"database", recording.database},
        {"release", recording.release},
        {"standby", recording.is_standby},
        {"managed", recording.is_managed || found.request.is_managed},
        {"watched_at", fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(began))},
        {"watched_s", seconds},
        {"tps", measures.tps},
        {"tps_is_estimated", found.traffic.estimated_tps.has_value()},
        {"deadlocks", recording.deadlocks},
        {"active", measures.sessions.active()},
        {"idle_in_transaction", measures.sessions[Spent::idle_in_transaction]},
        {"connections", measures.connections},
        {"waits", by_wait_json(measures.active, measures.sessions.active())},
        {"timeline",
         output::array_of(
             measures.timeline,
             [](const Measures::Moment& moment) {
                 return Json{{"at_s", moment.seconds}, {"active", by_wait_json(moment.active, 1)}};
             })},
        {"lock_table", !found.lock_table.was_seen
                           ? Json()
                           : Json{{"locks", found.lock_table.holds},
                                  {"share_of_set_size", found.lock_table.share_of_nominal},
                                  {"runs_out_at_locks", found.lock_table.room}}},
        {"fastpath_exceeded_per_s", recording.fastpath_exceeded
                                        ? Json(quotient(*recording.fastpath_exceeded, seconds))
                                        : Json()},
        {"cost", cost_json(recording)},
    };
}

Json blocked_json(const Recording& recording, const Blocked& node, Duration at) {
    constexpr std::array states{"idle", "active", "idle in transaction"};
    const Activity& session = node.session;
    const auto identity = recording.identities.find(session.pid);
    std::vector<Pid> pids = node.pids;
    pids.resize(std::min(pids.size(), most_pids_listed));
    return {{"pid", session.pid},
            {"pids", pids},
            {"sessions", node.pids.size()},
            {"who", identity != recording.identities.end() ? Json(identity->second) : Json()},
            {"state",
             session.pid == 0 ? "prepared" : states.at(static_cast<std::size_t>(session.state))},
            {"state_s", to_seconds(at - session.state_change)},
            {"wait", or_null(recording.waits[session.wait])},
            {"statement", session.statement != 0
                              ? statement_json(recording.statements[session.statement])
                              : Json()},
            {"blocks", output::array_of(node.blocks, [&](const Blocked& child) {
                 return blocked_json(recording, child, at);
             })}};
}

Json tree_json(const Recording& recording, const BlockingTree& tree) {
    return blocked_json(recording, tree.root, tree.at)
        .update({{"seen_at_s", to_seconds(tree.at)},
                 {"blocked_sessions", tree.root.sessions_behind()},
                 {"blocked_s", to_seconds(tree.blocked_for())},
                 {"ongoing", tree.is_current},
                 {"stops_the_server", tree.stops_the_server}});
}

Json transaction_json(const SeenTransaction& transaction) {
    const Sessions sessions = transaction.sessions();
    const auto ms_each = [&](double count) { return 1000 * quotient(count, transaction.rate); };
    return {{"name", transaction.name},
            {"statements", output::array_of(transaction.parts,
                                            [](const SeenTransaction::Part& part) {
                                                return statement_json(*part.profile->statement);
                                            })},
            {"tps", transaction.rate},
            {"relation_locks", transaction.relation_locks()},
            {"locks_were_seen", transaction.locks_were_seen},
            {"cpu_ms", ms_each(sessions[Spent::cpu])},
            {"waiting_ms", ms_each(sessions.active() - sessions[Spent::cpu])},
            {"idle_ms", ms_each(sessions[Spent::idle_in_transaction])}};
}

Json check_json(const Check& check) {
    constexpr std::array bases{"given", "fitted", "minor", "predicted"};
    return {{"figure", check.figure},
            {"observed", check.observed},
            {"modelled", check.modelled},
            {"agrees", check.agrees},
            {"is_evidence", check.basis == Check::Basis::predicted},
            {"basis", bases.at(static_cast<std::size_t>(check.basis))}};
}

Json fitted_json(const Fitted& fitted) {
    return {{"what", fitted.what}, {"value", fitted.value}, {"bounds", fitted.bounds}};
}

Json outlook_json(const Findings& found) {
    if (!found.outlook)
        return {{"first_limit", {}}, {"load", Json::Array()}, {"growth", {}}, {"collapse", {}}};
    const Outlook& outlook = *found.outlook;
    const double tps = found.traffic.rate();
    Json json{{"first_limit", key_of(found.advice.limit)},
              {"load", output::array_of(outlook.curve,
                                        [&](const Outlook::Point& point) {
                                            return Json{
                                                {"factor", point.load},
                                                {"tps", point.load * tps},
                                                {"mean_ms", to_milliseconds(point.mean_latency)},
                                                {"p99_ms", to_milliseconds(point.p99_latency)}};
                                        })},
              {"growth", {}},
              {"collapse", {}}};
    if (const auto growth = found.request.growth)
        json["growth"] = {{"factor", *growth},
                          {"keeps_up", *growth * tps < outlook.capacity},
                          {"clients", outlook.clients},
                          {"capacity_tps", outlook.capacity},
                          {"first_limit", key_of(outlook.limit)}};
    if (outlook.collapse)
        json["collapse"] = {{"starts_at_tps", outlook.collapse->starts_at_tps},
                            {"ends_at_tps", outlook.collapse->ends_at_tps}};
    return json;
}

}

std::string render_json(const Findings& findings) {
    const Recording& recording = findings.recording;
    const Summary summary = summarise(findings);
    const auto& machine = findings.request.machine;
    std::vector<std::string> cautions = recording.notes;
    std::ranges::copy(findings.advice.cautions, std::back_inserter(cautions));

    Json json = json_of(findings.advice);
    json.update({
        {"machine", machine ? Json(machine->name) : Json()},
        {"confident", summary.is_confident},
        {"cannot_predict", findings.outlook ? Json() : Json(summary.headroom)},
        {"observed", output::array_of(findings.fit.checks, check_json)},
        {"bottleneck", findings.bottleneck},
        {"cautions", cautions},
        {"summary",
         {{"headline", summary.headline},
          {"limit", summary.limit},
          {"certainty", summary.certainty},
          {"headroom", summary.headroom},
          {"first_step", summary.first_step},
          {"growth", or_null(summary.growth)},
          {"collapse", or_null(summary.collapse)}}},
        {"server", server_json(findings)},
        {"blocking",
         output::array_of(findings.blocking,
                          [&](const BlockingTree& tree) { return tree_json(recording, tree); })},
        {"transactions", output::array_of(findings.traffic.transactions, transaction_json)},
        {"fitted", output::array_of(findings.fit.fitted, fitted_json)},
        {"would_help", summary.would_help},
    });
    return output::render_document("diagnosis", json.update(outlook_json(findings)));
}

}
