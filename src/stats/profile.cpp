#include "pgcontend/stats/profile.hpp"

#include "pgcontend/config/words.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/output/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace pgcontend {
namespace {

using output::Json;

constexpr std::size_t profile_rows_shown = 8;
constexpr double share_that_is_evidence = 0.05;

std::string fine_percent(double share) {
    return output::decimals(100 * share, 2) + '%';
}

std::string label_of(const Result& result, WaitEvent event) {
    return fmt::format("{}:{}", name(event).type, name(event).in_release(result.settings.release));
}

// Those that others waited behind for longest come first.
std::vector<LWLockSite> sites_in(const Result& result) {
    std::vector<LWLockSite> sites = result.totals.lwlock_sites;
    std::erase_if(sites,
                  [](const LWLockSite& site) { return site.holds.count + site.waits.count == 0; });
    std::ranges::sort(sites, std::greater{}, [](const LWLockSite& site) {
        return std::tuple(site.blocking_holds.time, site.holds.time, site.place, site.event);
    });
    return sites;
}

std::uint64_t transfers_of(const ProfiledLine& line) {
    return std::reduce(line.transfers.begin(), line.transfers.end());
}

Json line_json(const ProfiledLine& line) {
    Json json{{"what", line.what},
              {"share", line.share},
              {"transfers", transfers_of(line)},
              {"retries", line.retries},
              {"structure", line.structure},
              {"region", line.region},
              {"lines", line.lines},
              {"false_sharing", line.false_sharing.empty() ? Json() : Json(line.false_sharing)}};
    for (std::size_t distance = 0; distance < distance_names.size(); ++distance)
        json["distance"][distance_names[distance]] = line.transfers[distance];
    return json;
}

output::Table lines_table(const Result& result) {
    output::Table table{
        "time lost to cache lines:",
        {{"share", fine_percent}, "transfers", "retries", {"far", output::percent}, "what"}};
    for (const ProfiledLine& line : result.prediction->lines)
        table.rows.push_back({line.share, transfers_of(line), line.retries,
                              1 - quotient(line.transfers.front(), transfers_of(line)), line.what});
    return table;
}

// A structure may cost much through many lines that each cost little.
output::Table structures_table(const Result& result) {
    std::map<std::string, std::pair<double, std::uint64_t>> sums;
    for (const ProfiledLine& line : result.prediction->lines) {
        sums[line.structure].first += line.share;
        sums[line.structure].second += line.lines;
    }
    std::vector<std::pair<std::string, std::pair<double, std::uint64_t>>> rows(sums.begin(),
                                                                               sums.end());
    std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second; });
    output::Table table{"the same, by structure:", {{"share", fine_percent}, "lines", "structure"}};
    for (const auto& [structure, sum] : rows)
        table.rows.push_back({sum.first, sum.second, structure});
    return table;
}

output::Table sites_table(const Result& result) {
    output::Table table{"LWLocks, by the site that took them:",
                        {"lwlock",
                         "site",
                         "holds",
                         {"mean_hold_ns", output::decimals<0>},
                         {"held", output::percent},
                         {"blocking", output::percent},
                         "waits",
                         {"waited", output::percent}}};
    for (const LWLockSite& site : sites_in(result))
        table.rows.push_back({label_of(result, site.event), site.place.data(), site.holds.count,
                              quotient(site.holds.time.count(), site.holds.count),
                              result.share(site.holds), result.share(site.blocking_holds),
                              site.waits.count, result.share(site.waits)});
    return table;
}

std::string first_rows(output::Table table) {
    table.rows.resize(std::min(table.rows.size(), profile_rows_shown));
    return table.rows.empty() ? "" : render_text(table, "  ");
}

class FoldedStacks {
public:
    explicit FoldedStacks(const Result& result) : result_(result) {}

    void add(std::vector<std::string> frames, double share) {
        const auto ns =
            std::llround(share * static_cast<double>(result_.totals.kernel.elapsed.count()));
        if (ns <= 0) return;
        frames.insert(frames.begin(), counted(result_.clients(), "client", "clients"));
        for (std::string& frame : frames)
            std::ranges::replace(frame = printable(frame), ';', ',');
        text += fmt::format("{} {}\n", fmt::join(frames, ";"), ns);
    }

    std::string text;

private:
    const Result& result_;
};

}

std::string profile_text(const Result& result) {
    return fmt::format("profile of {:.0f} transactions, with those under way at either end\n",
                       result.totals.kernel.transactions) +
           (result.prediction
                ? first_rows(lines_table(result)) + first_rows(structures_table(result))
                : "") +
           first_rows(sites_table(result));
}

Json profile_json(const Result& result) {
    Json json{{"lwlocks", json_of(sites_table(result))}};
    if (result.prediction) json["lines"] = output::array_of(result.prediction->lines, line_json);
    return json;
}

std::string render_folded(const Result& result) {
    FoldedStacks stacks(result);
    const std::vector<LWLockSite> sites = sites_in(result);
    double waiting = 0;
    for (std::size_t number = 1; number < wait_event_names.size(); ++number) {
        const auto event = static_cast<WaitEvent>(number);
        double left = result.share(result.totals.kernel.waits[number]);
        waiting += left;
        for (const LWLockSite& site : sites) {
            if (site.event != event) continue;
            stacks.add({"waiting", label_of(result, event), site.place.data()},
                       result.share(site.waits));
            left -= result.share(site.waits);
        }
        stacks.add({"waiting", label_of(result, event)}, left);
    }
    if (!result.prediction) {
        double left = 1 - waiting;
        for (const LWLockSite& site : sites) {
            // Holds may nest, and so add up to more than there is.
            const double held = std::min(left, result.share(site.holds));
            stacks.add(
                {"running or idle", "holding " + label_of(result, site.event), site.place.data()},
                held);
            left -= held;
        }
        stacks.add({"running or idle"}, left);
        return stacks.text;
    }
    for (std::size_t activity = 0; activity < activity_names.size(); ++activity)
        if (static_cast<Activity>(activity) != Activity::cache_lines)
            stacks.add({"awake", std::string(activity_names[activity].meaning)},
                       result.prediction->time_shares[activity]);
    for (const ProfiledLine& line : result.prediction->lines)
        stacks.add({"awake", "cache lines", line.structure, line.what}, line.share);
    return stacks.text;
}

std::string render_timeline(std::span<const Result> results) {
    const auto microseconds = [](Duration time) { return 1e6 * to_seconds(time); };
    Json::Array events;
    for (std::size_t run = 1; run <= results.size(); ++run) {
        const Result& result = results[run - 1];
        events.push_back(
            {{"ph", "M"},
             {"pid", run},
             {"name", "process_name"},
             {"args", {{"name", counted(result.clients(), "client", "clients") + ", modelled"}}}});
        for (const TimeSpan& span : result.prediction->timeline)
            events.push_back({{"ph", "X"},
                              {"pid", run},
                              {"tid", span.backend + 1},
                              {"name", span.name},
                              {"ts", microseconds(span.from)},
                              {"dur", microseconds(span.length)}});
    }
    return output::render_document("timeline",
                                   {{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events)}});
}

std::vector<std::string> evidence_in(const Result& result) {
    std::vector<std::string> evidence;
    const std::vector<LWLockSite> sites = sites_in(result);
    if (!sites.empty())
        if (const LWLockSite& site = sites.front();
            result.share(result.totals.kernel.waits[static_cast<std::size_t>(site.event)]) >=
            share_that_is_evidence)
            evidence.push_back(
                fmt::format("waiters for {} are mostly behind holds of {:.0f} ns, taken at {}",
                            label_of(result, site.event),
                            quotient(site.blocking_holds.time.count(), site.blocking_holds.count),
                            site.place.data()));
    const Prediction& prediction = result.prediction.value();
    const double lost = prediction.time_shares[static_cast<std::size_t>(Activity::cache_lines)];
    const auto dearest = std::ranges::find(prediction.lines, 1U, &ProfiledLine::lines);
    if (dearest != prediction.lines.end() && (!evidence.empty() || lost >= share_that_is_evidence))
        evidence.push_back(
            fmt::format("{} of the time goes to moving cache lines, and the dearest is {}",
                        output::percent(lost), dearest->what));
    return evidence;
}

}
