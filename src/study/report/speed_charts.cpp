// How fast the runs went.
#include "pgcontend/config/words.hpp"
#include "run_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

namespace pgcontend::report {
namespace {

using Figure = std::optional<Point> (*)(const Run&);

std::optional<Point> throughput_of(const Run& run) {
    return Point{static_cast<double>(run.clients), run.tps,
                 run.tps_interval.value_or(run.tps_range)};
}

std::optional<Point> latency_of(const Run& run) {
    return run.latency_ms;
}

// The mean, as a sweep's summary gives it, with a range that takes in each repeat's.
std::optional<Point> over(const std::vector<Run>& repeats, Figure figure_of) {
    std::optional<Point> all;
    double count = 0;
    for (const Run& run : repeats) {
        const auto point = figure_of(run);
        if (!point) continue;
        if (!all) all = point;
        all->y += (point->y - all->y) / ++count;
        all->range = {std::min(all->range->low, point->range->low),
                      std::max(all->range->high, point->range->high)};
    }
    return all;
}

Lines curves_of(std::span<const Series> group, Figure figure_of, Axis y) {
    Lines lines{{"clients", Axis::Scale::counts}, std::move(y)};
    for (std::size_t i = 0; i < group.size(); ++i) {
        Trace trace{group[i].label, palette.at(i % palette.size())};
        for (const auto& [clients, repeats] : group[i].runs)
            if (const auto point = over(repeats, figure_of)) trace.points.push_back(*point);
        if (!trace.points.empty()) lines.traces.push_back(std::move(trace));
    }
    return lines;
}

Bars bars_of(std::span<const Series> group, Figure figure_of, std::string axis) {
    Bars bars{std::move(axis), {}, {{"", blue}}};
    for (const Series& series : group)
        for (const auto& [clients, repeats] : series.runs)
            if (const auto point = over(repeats, figure_of)) {
                bars.sets[0].bars.push_back(
                    {bars.rows.size(), 0, point->y, point->range, figure(point->y)});
                bars.rows.push_back(run_label(series, clients));
            }
    return bars;
}

bool has_curves(std::span<const Series> group) {
    return std::ranges::any_of(
        group, [](const Series& series) { return series.runs.size() > 1 || series.measured; });
}

// Returns who measured them.
std::set<std::string> add_measured_points(Lines& lines, std::span<const Series> group) {
    std::set<std::string> sources;
    for (std::size_t i = 0; i < group.size(); ++i)
        if (const auto& measured = group[i].measured) {
            lines.traces.push_back(
                {group[i].label + (measured->file.empty() ? ", published" : ", measured"),
                 palette.at(i % palette.size()), Trace::Style::rings, measured->points});
            sources.insert(measured->source);
        }
    return sources;
}

void count_in_thousands(Lines& lines) {
    const auto is_large = [](const Trace& trace) {
        return std::ranges::any_of(trace.points,
                                   [](const Point& point) { return point.y >= 10'000; });
    };
    if (std::ranges::none_of(lines.traces, is_large)) return;
    lines.y.label = "thousand " + lines.y.label;
    for (Trace& trace : lines.traces)
        for (Point& point : trace.points) {
            point.y /= 1000;
            if (point.range) point.range = {point.range->low / 1000, point.range->high / 1000};
        }
}

std::string throughput_caption(std::span<const Series> group) {
    bool repeated = false;
    bool placed = false;
    for (const Series& series : group)
        for (const auto& [clients, repeats] : series.runs) {
            if (repeats.front().tps_interval)
                return "A modelled figure's range is meant to hold a real server's four times in "
                       "five. It covers the OIDs, sampling and the model's own error.";
            repeated |= repeats.size() > 1;
            placed |= repeats.front().tps_range.low < repeats.front().tps_range.high;
        }
    if (!placed)
        return repeated ? "The mean of the repeats. The range is from the slowest to the fastest."
                        : "One run for each figure, so there is no range.";
    return fmt::format(
        "{} over several placements of the relations' OIDs, which decide the lock partitions that "
        "they share. The range is "
        "from the slowest run to the fastest; it does not include the model's own error.",
        repeated ? "The mean of the repeats, each the median" : "The median");
}

Chart throughput_chart(std::span<const Series> group) {
    const std::string unit = "transactions per second";
    Chart chart{"Throughput: " + subject_of(group), basis_of(group), throughput_caption(group), {}};
    if (!has_curves(group)) {
        chart.content = bars_of(group, throughput_of, unit);
        return chart;
    }

    Lines lines = curves_of(group, throughput_of, {unit});
    const bool has_runs = !lines.traces.empty();
    if (const auto sources = add_measured_points(lines, group); !sources.empty()) {
        const std::string rings =
            fmt::format("on PostgreSQL, from {}", fmt::join(sources, " and "));
        chart.basis =
            has_runs ? fmt::format("Lines: {}. Rings: measured {}", lower_first(chart.basis), rings)
                     : "Measured " + rings;
        if (!has_runs) chart.caption = "A ring for each row of the file.";
    }
    count_in_thousands(lines);
    chart.content = std::move(lines);
    return chart;
}

std::vector<std::span<const Series>> by_chart(std::span<const Series> group) {
    return in_chunks(group, has_curves(group) ? palette.size() : most_rows);
}

}

std::string run_label(const Series& series, std::uint32_t clients) {
    return fmt::format("{}, {}", series.label, counted(clients, "client", "clients"));
}

void add_throughput(Section& section, std::span<const Series> group) {
    for (const auto chunk : by_chart(group))
        section.blocks.emplace_back(throughput_chart(chunk));
}

void add_latency(Section& section, std::span<const Series> group) {
    for (const auto chunk : by_chart(group)) {
        Lines lines = curves_of(chunk, latency_of, {"milliseconds", Axis::Scale::logarithmic});
        if (lines.traces.empty()) continue;
        Chart chart{"Latency: " + subject_of(chunk), basis_of(chunk),
                    "The average. The range is from the median to the 99th percentile.",
                    std::move(lines)};
        if (std::ranges::none_of(chunk,
                                 [](const Series& series) { return series.runs.size() > 1; }))
            chart.content = bars_of(chunk, latency_of, "milliseconds");
        section.blocks.emplace_back(std::move(chart));
    }
}

void add_figures(Section& section, std::span<const Series> group) {
    const bool any_measured = std::ranges::any_of(
        group, [](const Series& series) { return series.measured.has_value(); });
    Table table{.title = "The figures: " + lower_first(basis_of(group)),
                .columns = {"Variant",
                            "Clients",
                            "Runs",
                            {"tps", Column::number},
                            {"Range", Column::number},
                            {"Latency, ms", Column::number}},
                .folded = true};
    if (any_measured)
        table.columns.insert(table.columns.end(),
                             {{"PostgreSQL, measured", Column::number}, {"Gap", Column::number}});

    for (const Series& series : group)
        for (const auto& [clients, repeats] : series.runs) {
            const Point tps = over(repeats, throughput_of).value();
            const auto latency = over(repeats, latency_of);
            auto& row = table.rows.emplace_back(
                Json::Array{series.label, clients, repeats.size(), figure(tps.y),
                            tps.range->low < tps.range->high ? figure(*tps.range) : "",
                            latency ? figure(latency->y) : ""});
            if (series.measured) {
                const std::vector<Point>& points = series.measured->points;
                if (const auto real = std::ranges::find(points, tps.x, &Point::x);
                    real != points.end())
                    row.insert(row.end(), {figure(real->y), gap(tps.y, real->y)});
            }
        }
    section.blocks.emplace_back(std::move(table));
}

}
