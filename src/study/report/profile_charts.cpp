// Profiles, and the difference between two. They are in time for each transaction, since a faster
// design's shares are of a smaller whole.
#include "run_charts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::report {
namespace {

constexpr std::size_t most_profiles = 4;
constexpr std::size_t most_costs = 10;

// The largest in size.
Bars cost_bars(const Run::Costs& all, const char* axis, const char* rise, const char* fall) {
    std::vector<std::pair<std::string, double>> costs(all.begin(), all.end());
    std::ranges::stable_sort(costs, std::greater{},
                             [](const auto& cost) { return std::abs(cost.second); });
    costs.resize(std::min(costs.size(), most_costs));
    Bars bars{axis, {}, {{rise, output::red}, {fall, output::blue}}};
    for (const auto& [what, us] : costs) {
        bars.sets[us < 0 ? 1 : 0].bars.push_back({bars.rows.size(), 0, std::abs(us)});
        bars.rows.push_back(what);
    }
    std::erase_if(bars.sets, [](const BarSet& set) { return set.bars.empty(); });
    return bars;
}

void add_costs(Section& section, std::span<const Series> group, Run::Costs Run::*costs,
               const char* subject) {
    std::vector<std::pair<std::string, const Run*>> profiled;
    for (const Series& series : group) {
        if (series.runs.empty() || profiled.size() == most_profiles) continue;
        const Run& run = series.runs.rbegin()->second.front();
        if (!run.cache_lines.empty() || !run.lwlock_waits.empty())
            profiled.emplace_back(run_label(series, run.clients), &run);
    }
    for (const auto& [label, run] : profiled)
        if (!(run->*costs).empty())
            section.blocks.emplace_back(Chart{fmt::format("{}: {}", subject, label),
                                              basis_of(group),
                                              "The dearest, in backend time for each transaction.",
                                              cost_bars(run->*costs, "microseconds", "", "")});
    if (profiled.size() < 2) return;

    Run::Costs change = profiled[1].second->*costs;
    for (const auto& [what, us] : profiled[0].second->*costs)
        change[what] -= us;
    if (change.empty()) return;
    section.blocks.emplace_back(
        Chart{fmt::format("{}: the difference", subject), basis_of(group),
              fmt::format("From {} to {}, in backend time for each transaction.", profiled[0].first,
                          profiled[1].first),
              cost_bars(change, "microseconds", "dearer", "cheaper")});
}

}

void add_profiles(Section& section, std::span<const Series> group) {
    add_costs(section, group, &Run::cache_lines, "Time lost to cache lines");
    add_costs(section, group, &Run::lwlock_waits, "Waits for LWLocks");
}

}
