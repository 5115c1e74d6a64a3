#include "outlook.hpp"

#include "../advise/trials.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace pgcontend::diagnosis {
namespace {

constexpr std::uint32_t most_clients_to_grow_to = 2000;
constexpr double least_collapse = 1.2;
constexpr double most_load_drawn = 10;

Settings under_load(const Settings& settings, std::uint32_t clients, double rate) {
    return with(with(settings, "clients", std::to_string(clients), "diagnose"), "rate",
                fmt::format("{:.3f}", rate), "diagnose");
}

void without_thinking(Workload& workload) {
    for (ClientGroup& group : workload.groups)
        group.think_time = {};
}

// Near the capacity a queue takes too long to settle for its latency to mean much.
std::vector<Outlook::Point> latency_curve(const Question& question, const Outlook& outlook,
                                          double tps, std::optional<double> growth) {
    const double highest = 0.9 * outlook.capacity / tps;
    const double last = std::min(highest, std::max(growth.value_or(0), most_load_drawn));
    std::set<double> loads;
    for (const double load : {1.0, growth.value_or(1)})
        if (load < highest) loads.insert(load);
    for (const double share : {0.25, 0.5, 0.75, 1.0})
        if (std::ranges::none_of(loads,
                                 [&](double load) { return std::abs(load / last - share) < 0.05; }))
            loads.insert(share * last);
    std::erase_if(loads, [&](double load) { return load * tps < 0.01; });

    std::vector<Curve> curves;
    for (const double load : loads)
        curves.push_back(
            {question.machine, {under_load(question.settings, outlook.clients, load * tps)}});
    std::vector<Outlook::Point> points;
    auto load = loads.begin();
    for (const Result& result : advising::run_curves(question, "runs under other loads", curves)) {
        const Histogram latency = result.all_groups().latency;
        points.push_back({*load++, latency.mean(), latency.percentile(0.99)});
    }
    return points;
}

// A rising load is served until it passes the best that any number of busy sessions can do. Then
// every connection is busy, and the queue lasts until the load is below what they do together.
std::optional<Outlook::Collapse> find_collapse(const Question& question, const Outlook& outlook) {
    if (std::ranges::count(outlook.limit, Cause::lock_manager) == 0 &&
        std::ranges::count(outlook.limit, Cause::row_locks) == 0)
        return std::nullopt;
    std::vector<Curve> curves;
    for (std::uint32_t clients = outlook.clients; clients >= 2 && curves.size() < 7; clients /= 2)
        curves.push_back(
            {question.machine, {under_load(question.settings, clients, 0)}, without_thinking});
    const std::vector<Result> results =
        advising::run_curves(question, "runs for a collapse", curves);
    double peak = 0;
    for (const Result& result : results)
        peak = std::max(peak, result.tps());
    if (results.empty() || peak < least_collapse * results.front().tps()) return std::nullopt;
    return Outlook::Collapse{peak, results.front().tps()};
}

}

Outlook look_ahead(Question question, const Advice& advice, double tps,
                   std::optional<double> growth) {
    const Workload workload = load_workload(question.settings);
    Outlook outlook;
    outlook.capacity = advice.capacity * (advice.rate > 0 ? 1 : advice.headroom);
    outlook.limit = advice.limit;
    outlook.clients = working_clients(workload);

    // More traffic comes with more connections, so today's are not the limit to plan by.
    const std::uint32_t idle = workload.clients() - outlook.clients;
    const double room = std::min(question.settings.max_connections - idle, most_clients_to_grow_to);
    const double wanted = std::ceil(outlook.clients * std::max(growth.value_or(1), 2.0));
    if (advice.limit.front() == Cause::none && growth && room > outlook.clients) {
        outlook.clients = static_cast<std::uint32_t>(std::min(wanted, room));
        question.settings = under_load(question.settings, outlook.clients, *growth * tps);
        const Advice grown = advise(question);
        outlook.capacity = grown.capacity;
        outlook.limit = grown.limit;
    } else if (advice.rate == 0 && advice.limit.front() == Cause::none) {
        outlook.clients =
            static_cast<std::uint32_t>(std::max<double>(std::min(wanted, room), outlook.clients));
    }
    outlook.curve = latency_curve(question, outlook, tps, growth);
    outlook.collapse = find_collapse(question, outlook);
    return outlook;
}

}
