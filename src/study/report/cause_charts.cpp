// Why the runs went no faster.
#include "run_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace pgcontend::report {
namespace {

constexpr double share_worth_showing = 0.005;

// Warm for waits, and cool for the time awake.
constexpr auto wait_colours =
    std::to_array<Colour>({0xc8321e, 0xf08a4b, 0xe6b422, 0x8c2d5b, 0xf4a6b7, 0x7a4a21, 0xffd9a0});
constexpr Colour other_waits_colour = 0xbf9b7a;
constexpr std::array<Colour, activity_names.size()> activity_colours{
    0x0072b2, 0x56b4e9, 0x6a51a3, 0xb9a8dc, 0x00565c, 0x009e73, 0x9bd7a8, 0x555555};

struct Row {
    std::string label;
    const std::vector<Run>* repeats;
};

// As many runs as a chart has rows for, spread evenly down from each series' most clients.
std::vector<Row> rows_of(std::span<const Series> chunk, bool (*has_figures)(const Run&)) {
    std::vector<Row> rows;
    const std::size_t each = most_rows / chunk.size();
    for (const Series& series : chunk) {
        const std::size_t stride = (series.runs.size() + each - 1) / each;
        std::size_t left = series.runs.size();
        for (const auto& [clients, repeats] : series.runs)
            if (--left % stride == 0 && has_figures(repeats.front()))
                rows.push_back({run_label(series, clients), &repeats});
    }
    return rows;
}

class Stack {
public:
    explicit Stack(const std::vector<Row>& rows) : rows_(rows), ends_(rows.size()) {
        for (const Row& row : rows)
            bars_.rows.push_back(row.label);
    }

    // Adds nothing, and returns false, if the share is slight in every row.
    template <class Share>
    bool add(std::string label, Colour colour, const Share& share_of) {
        std::vector<double> shares;
        for (const Row& row : rows_) {
            double sum = 0;
            for (const Run& run : *row.repeats)
                sum += share_of(run);
            shares.push_back(sum / static_cast<double>(row.repeats->size()));
        }
        return add(std::move(label), colour, shares);
    }

    Bars filled_with(std::string label) && {
        std::vector<double> rest;
        rest.reserve(ends_.size());
        for (const double end : ends_)
            rest.push_back(1 - end);
        add(std::move(label), 0xcccccc, rest);
        return std::move(bars_);
    }

private:
    bool add(std::string label, Colour colour, const std::vector<double>& shares) {
        if (std::ranges::max(shares) < share_worth_showing) return false;
        BarSet& set = bars_.sets.emplace_back(BarSet{std::move(label), colour});
        for (std::size_t row = 0; row < shares.size(); ++row) {
            if (shares[row] <= 0) continue;
            set.bars.push_back({row, 100 * ends_[row], 100 * (ends_[row] + shares[row])});
            ends_[row] += shares[row];
        }
        return true;
    }

    const std::vector<Row>& rows_;
    std::vector<double> ends_;
    Bars bars_{"% of all backends' time"};
};

double share_waiting(const Run& run) {
    double sum = 0;
    for (const auto& [name, share] : run.waits)
        sum += share;
    return sum;
}

// The waits that took the most time, largest first, for as many as have a colour of their own.
std::vector<std::string> main_waits(const std::vector<Row>& rows) {
    std::map<std::string, double> largest;
    for (const Row& row : rows)
        for (const Run& run : *row.repeats)
            for (const auto& [name, share] : run.waits)
                largest[name] = std::max(largest[name], share);
    std::vector<std::string> names;
    for (const auto& [name, share] : largest)
        names.push_back(name);
    std::ranges::stable_sort(names, std::greater{},
                             [&](const auto& name) { return largest[name]; });
    names.resize(std::min(names.size(), wait_colours.size()));
    return names;
}

// Going to sleep counts both as an activity and as part of the wait, so their sum can pass 1.
double share_awake(const Run& run, std::size_t activity) {
    const double room = std::max(1 - share_waiting(run), 0.0);
    const double awake = std::accumulate(run.activities.begin(), run.activities.end(), 0.0);
    return run.activities[activity] * (awake > room ? room / awake : 1);
}

Bars time_bars(const std::vector<Row>& rows) {
    Stack stack(rows);
    const auto share_of = [](const Run& run, const std::string& wait) {
        return run.waits.contains(wait) ? run.waits.at(wait) : 0;
    };
    std::vector<std::string> shown;
    for (const std::string& wait : main_waits(rows))
        if (stack.add(wait, wait_colours.at(shown.size()),
                      [&](const Run& run) { return share_of(run, wait); }))
            shown.push_back(wait);
    stack.add("other waits", other_waits_colour, [&](const Run& run) {
        double rest = share_waiting(run);
        for (const std::string& wait : shown)
            rest -= share_of(run, wait);
        return rest;
    });
    bool knows_activities = false;
    for (std::size_t activity = 0; activity < activity_names.size(); ++activity)
        knows_activities |=
            stack.add(std::string(activity_names[activity].meaning), activity_colours[activity],
                      [&](const Run& run) { return share_awake(run, activity); });
    return std::move(stack).filled_with(knows_activities ? "other"
                                                         : "running, or waiting for a CPU");
}

Chart heat_chart(std::span<const Series> chunk, const std::vector<Row>& rows,
                 std::string_view table, PartitionLoad Run::*load) {
    const bool any_slept = std::ranges::any_of(rows, [&](const Row& row) {
        const std::vector<double>& sleepers = (row.repeats->front().*load).sleepers;
        return std::accumulate(sleepers.begin(), sleepers.end(), 0.0) >= share_worth_showing;
    });
    Heat heat{fmt::format("{} partition", table),
              any_slept ? "backends asleep" : "per transaction"};
    for (const Row& row : rows) {
        const PartitionLoad& partitions = row.repeats->front().*load;
        heat.rows.push_back(row.label);
        heat.cells.push_back(any_slept ? partitions.sleepers : partitions.acquisitions);
    }
    return {fmt::format("Heat across {} partitions: {}", table, subject_of(chunk)), basis_of(chunk),
            any_slept ? "The average number of backends asleep on each partition's lightweight "
                        "lock, in one run."
                      : "Hardly any backend slept here, so this shows how often each partition's "
                        "lightweight lock was taken, in one run.",
            std::move(heat)};
}

Table hottest_relations(std::span<const Series> group) {
    Table table{
        "The relations whose locks are waited for most (modelled)",
        {"Run", {"Relation", Column::code}, "Lock partition", {"Share of backend time", percent}}};
    for (const Series& series : group) {
        const auto& [clients, repeats] = *series.runs.rbegin();
        for (const HotRelation& relation : repeats.front().hottest_relations)
            if (relation.wait_share >= share_worth_showing)
                table.rows.push_back({run_label(series, clients), relation.name,
                                      relation.lock_partition, relation.wait_share});
    }
    table.folded = table.rows.size() > 10;
    return table;
}

void add_hit_ratios(Section& section, std::vector<Trace> traces, const Chart& words) {
    for (const auto chunk : in_chunks<Trace>(traces, palette.size())) {
        Lines lines{{"max_locks_per_transaction", Axis::Scale::counts},
                    {"% of eligible locks"},
                    {chunk.begin(), chunk.end()}};
        for (std::size_t i = 0; i < chunk.size(); ++i)
            lines.traces[i].colour = palette.at(i);
        section.blocks.emplace_back(
            Chart{words.title, words.basis, words.caption, std::move(lines)});
    }
}

// From --fastpath-sizes.
std::vector<Trace> counted_hit_ratios(std::span<const Series> group) {
    std::vector<Trace> traces;
    for (const Series& series : group)
        if (const Run& run = series.runs.begin()->second.front(); !run.fastpath_sizes.empty())
            traces.push_back({.label = series.label, .points = run.fastpath_sizes});
    return traces;
}

// From series that differ in max_locks_per_transaction.
std::vector<Trace> swept_hit_ratios(std::span<const Series> group) {
    std::vector<Series> others;
    std::vector<Trace> traces;
    std::map<std::string, std::size_t> positions;
    for (const Series& series : group) {
        const auto ratio = series.runs.rbegin()->second.front().fastpath_hit_ratio;
        if (!ratio) continue;
        Series other{series.machine, without(series.settings, {"max_locks_per_transaction"}), ""};
        const auto [position, is_new] =
            positions.try_emplace(identity_of(other.machine, other.settings), others.size());
        if (is_new) others.push_back(std::move(other));
        traces.resize(others.size());
        traces[position->second].points.push_back(
            {static_cast<double>(series.settings.max_locks_per_transaction), 100 * *ratio});
    }
    label(others);
    for (std::size_t i = 0; i < traces.size(); ++i) {
        traces[i].label = others[i].label;
        std::ranges::sort(traces[i].points, {}, &Point::x);
    }
    std::erase_if(traces, [](const Trace& trace) { return trace.points.size() < 2; });
    return traces;
}

}

void add_time(Section& section, std::span<const Series> group) {
    for (const auto chunk : in_chunks(group, most_rows))
        if (const auto rows = rows_of(chunk, [](const Run& run) { return run.knows_time; });
            !rows.empty())
            section.blocks.emplace_back(Chart{
                "Where the time goes: " + subject_of(chunk), basis_of(chunk),
                "Warm colours are wait events, named as in pg_stat_activity.", time_bars(rows)});
}

void add_heat(Section& section, std::span<const Series> group) {
    for (const auto chunk : in_chunks(group, most_rows)) {
        const auto rows =
            rows_of(chunk, [](const Run& run) { return !run.lock_partitions.sleepers.empty(); });
        if (rows.empty()) continue;
        section.blocks.emplace_back(heat_chart(chunk, rows, "lock", &Run::lock_partitions));
        section.blocks.emplace_back(hottest_relations(chunk));
        section.blocks.emplace_back(heat_chart(chunk, rows, "buffer", &Run::buffer_partitions));
    }
}

void add_fast_path(Section& section, std::span<const Series> group) {
    const std::string title = "Fast-path hit ratio: " + subject_of(group);
    const std::string caption = "The share of weak relation locks that got a fast-path slot. The "
                                "rest go to the shared lock table.";
    add_hit_ratios(section, counted_hit_ratios(group),
                   {title,
                    "Measured, by counting the locks of one pgcontend backend at each size",
                    caption,
                    {}});
    add_hit_ratios(section, swept_hit_ratios(group), {title, basis_of(group), caption, {}});
}

}
