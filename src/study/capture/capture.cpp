#include "gaps.hpp"
#include "own_time.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/workload/mix.hpp"
#include "steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace pgcontend::capture {
namespace {

void check(const Request& request) {
    const bool statements = request.live_statements || !request.statements_csv.empty();
    const bool connects = statements || !request.scripts.empty() || !request.builtins.empty();
    if (connects == !request.locks_csv.empty())
        throw InputError(
            "give either something to run (-f, -b, --statements or --statements-csv) or "
            "--locks-csv");
    if (request.live_statements && !request.statements_csv.empty())
        throw InputError("give --statements or --statements-csv, not both");
    if (!request.parameters_csv.empty() && !statements)
        throw InputError("--parameters needs --statements or --statements-csv; scripts take -D");
    if (request.replan_share > 0 && request.mode != QueryMode::prepared)
        throw InputError("--replan-share needs -M prepared");
}

Variables settings_of(const Observations& seen, const Request& request) {
    Variables settings = seen.server_settings;
    std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
    if (const auto version = settings.extract("server_version_num"))
        settings["design"] = fmt::format(
            "pg{}", std::clamp<std::int64_t>(parse_integer(version.mapped()) / 10000, 15, 19));
    settings["protocol"] = request.mode == QueryMode::prepared ? "prepared" : "simple";
    settings["work_per_transaction"] = "0"; // The compute steps carry their own times.
    return settings;
}

// Who gets a row next is a race, which clients that are perfectly prompt would run unlike real
// ones. One that came straight back would jump the queue, and those that woke together would stay
// in step and leave no gap for a newcomer.
void add_client_delays(Transaction& transaction) {
    constexpr auto turnaround = std::chrono::microseconds(50);
    constexpr auto jitter = std::chrono::microseconds(100);
    for (Step& step : transaction.steps)
        if (auto* const sleep = std::get_if<step::Sleep>(&step)) {
            const double share = std::min(to_seconds(jitter) / to_seconds(sleep->time), 1.0);
            sleep->varies = std::max(sleep->varies, std::round(share * 1e4) / 1e4);
        }
    transaction.steps.emplace(transaction.steps.begin(),
                              step::Sleep{.time = turnaround, .idle = true});
}

double microseconds(Duration time) {
    return to_seconds(time) * 1e6;
}

output::Json::Array report_row(const std::string& name, double weight, const Variant& variant) {
    const Execution& execution = typical_sample(variant);
    Access pages;
    Times times;
    for (const Effect& effect : execution) {
        for (const auto& [oid, access] : effect.accesses) {
            pages.fetched += access.fetched;
            pages.hits += access.hits;
        }
        times.planning += effect.times.planning;
        times.execution += effect.times.execution;
        times.other += effect.times.other;
    }
    const auto shown = [](Duration time) { return std::llround(microseconds(time)); };
    const LockCount locks = count_locks(execution);
    return {to_text(weight),
            locks.total,
            locks.fastpath,
            pages.hits,
            pages.fetched - pages.hits,
            shown(times.planning),
            shown(times.execution),
            shown(times.other),
            name};
}

std::string suffix_of(PlanKind plan) {
    switch (plan) {
    case PlanKind::custom:
        return " (planned)";
    case PlanKind::generic:
        return " (generic)";
    case PlanKind::replanned:
        return " (replanned)";
    case PlanKind::prepared:
        return " (if prepared)";
    case PlanKind::unprepared:
    case PlanKind::unknown:
        break;
    }
    return "";
}

std::string marks_of(const ObservedScript& script) {
    return std::string(script.blind || script.doubts.unrun_writes ? ", only planned" : "") +
           (script.doubts.upper_bound ? ", upper bound" : "");
}

std::string first_executions(const std::string& name, const std::vector<LockCount>& counts) {
    std::string text =
        fmt::format("{}: locks (fast path) in executions 1 to {}:", printable(name), counts.size());
    for (const LockCount& count : counts)
        text += fmt::format(" {} ({})", count.total, count.fastpath);
    return text + '\n';
}

// The description has room for only a few names.
std::string some_of(const std::vector<std::string>& names) {
    constexpr std::size_t room = 60;
    std::string all = fmt::format("{}", fmt::join(names, ", "));
    if (all.size() <= room || names.size() == 1) return all;
    return fmt::format("{} and {} more", names.front(), names.size() - 1);
}

std::string footnote(const Observations& seen, const Request& request) {
    if (!request.locks_csv.empty()) return "";
    return fmt::format("times are measured; a round trip took {:.0f} us more, which a replay {}\n",
                       microseconds(seen.round_trip),
                       request.round_trips ? "includes" : "leaves out");
}

}

Capture capture(const Request& request) {
    check(request);
    const Observations seen =
        request.locks_csv.empty() ? observe_server(request) : import_locks(request.locks_csv);

    Capture result;
    Workload& workload = result.workload;
    const Layout layout(seen.catalog);
    StepMaker maker(layout, request.round_trips ? seen.round_trip : Duration{});
    const std::vector<RowSteps> rows = row_steps_of(seen, layout, workload.distributions);
    ClientGroup group;
    group.name = "clients";
    Namer namer;
    std::vector<std::string> names;
    output::Table table{"",
                        {{"weight", output::Column::number},
                         "locks",
                         "fast path",
                         "hits",
                         "reads",
                         "plan us",
                         "exec us",
                         "rest us",
                         "transaction"}};
    std::string executions;
    for (std::size_t number = 0; number < seen.scripts.size(); ++number) {
        const ObservedScript& script = seen.scripts[number];
        const std::string name =
            namer.unique(request.anonymise ? fmt::format("script_{}", number + 1) : script.name);
        names.push_back(name);
        if (!script.first_executions.empty())
            executions += first_executions(name, script.first_executions);
        for (const Variant& variant : script.variants) {
            const double weight = script.weight * variant.share;
            if (weight > 0)
                group.mix.push_back(
                    {static_cast<std::uint32_t>(workload.transactions.size()), weight});
            workload.transactions.push_back(
                {.name = name + suffix_of(variant.plan),
                 .steps = maker.steps_of(variant, rows[number]),
                 .plan = variant.plan,
                 .script = variant.plan != PlanKind::unknown ? name : "",
                 .upper_bound = script.doubts.upper_bound});
            if (!script.rows.families.empty()) add_client_delays(workload.transactions.back());
            if (variant.plan == PlanKind::prepared) continue;
            table.rows.push_back(
                report_row(workload.transactions.back().name + marks_of(script), weight, variant));
        }
    }
    if (group.mix.empty())
        throw InputError("nothing is left to replay: every script has weight 0 or was left out");
    workload.groups.push_back(std::move(group));
    layout.declare_relations(workload, request.anonymise);

    workload.description = some_of(names) + ", " + seen.source;
    workload.statistics_age = seen.statistics_age;
    workload.sizes = seen.sizes;
    std::ranges::move(gaps_in(seen),
                      std::back_inserter(workload.coverage.emplace(seen.coverage).missing));
    for (const Leak& leak : leaks_in(workload))
        request.warn(fmt::format("{} ends with a session lock still held, and so will its replay",
                                 in_quotes(leak.transaction)));
    result.settings = settings_of(seen, request);
    deduct_own_time(workload, result.settings);

    result.report = wrapped(summary(coverage_of(workload).value_or(Coverage{})), 100, 0, 2) +
                    printable(workload.description) + '\n' + render_text(table, "  ") + executions;
    result.report += footnote(seen, request);
    return result;
}

}
