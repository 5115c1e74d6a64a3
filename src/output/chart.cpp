// From a chart to gnuplot's commands.
#include "pgcontend/output/chart.hpp"

#include "gnuplot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <span>

namespace pgcontend::output {
namespace {

// In pixels.
constexpr std::size_t chart_width = 860;
constexpr std::size_t narrow_width = 480;
constexpr std::size_t frame_height = 140; // The title, and the axis below.
constexpr std::size_t plot_height = 290;
constexpr std::size_t key_row_height = 19;

// In characters.
constexpr std::size_t title_length = 100;
constexpr std::size_t key_length = 90;
constexpr std::size_t row_length = 42;

constexpr std::size_t most_row_lines = 8;
constexpr std::size_t most_heat_columns = 128;

// The least and the greatest of some values, and never an empty interval.
class Extent {
public:
    explicit Extent(bool logarithmic = false) : logarithmic_(logarithmic) {}

    void add(double value) {
        if (logarithmic_ && value <= 0) return;
        low_ = std::min(low_, value);
        high_ = std::max(high_, value);
    }
    void add(const std::optional<Range>& range) {
        if (!range) return;
        add(range->low);
        add(range->high);
    }

    // A linear axis takes in zero. `margin` is the share of the axis to leave beyond the values.
    Range padded(double margin) const {
        if (!logarithmic_) {
            const double low = std::min(low_, 0.0);
            return {low, high_ > low ? high_ + margin * (high_ - low) : low + 1};
        }
        if (low_ > high_) return {1, 10};
        const double factor = std::max(std::pow(high_ / low_, margin), 1.15);
        return {low_ / factor, high_ * factor};
    }

private:
    bool logarithmic_;
    double low_ = std::numeric_limits<double>::infinity();
    double high_ = -std::numeric_limits<double>::infinity();
};

template <class Entry>
std::size_t key_height(const std::vector<Entry>& entries) {
    std::size_t count = 0;
    std::size_t widest = 0;
    for (const Entry& entry : entries) {
        if (!entry.label.empty()) ++count;
        widest = std::max(widest, entry.label.size());
    }
    const std::size_t columns = std::max<std::size_t>(key_length / (widest + 7), 1);
    return key_row_height * ((count + columns - 1) / columns);
}

std::size_t longest(const std::vector<std::string>& texts) {
    return texts.empty() ? 0 : std::ranges::max(texts, {}, &std::string::size).size();
}

// Lines break at spaces, and so are not full.
std::size_t row_lines(const std::vector<std::string>& rows) {
    const std::size_t length = longest(rows);
    return length <= row_length ? 1 : std::min(1 + length / (row_length * 2 / 3), most_row_lines);
}

std::size_t rows_height(const std::vector<std::string>& rows) {
    return (7 + 18 * row_lines(rows)) * std::max<std::size_t>(rows.size(), 2);
}

std::size_t height_of(const Lines& lines) {
    return plot_height + key_height(lines.traces);
}
std::size_t height_of(const Bars& bars) {
    return rows_height(bars.rows) + key_height(bars.sets);
}
std::size_t height_of(const Heat& heat) {
    return std::max<std::size_t>(rows_height(heat.rows), 120);
}
std::size_t height_of(const Timeline& timeline) {
    return height_of(timeline.plot) + height_of(timeline.lanes);
}

// 1, 2, 5 and 10 times a power of ten; only the powers themselves on a long axis.
std::vector<double> round_numbers(Range range) {
    const double span = range.high / range.low;
    const std::vector<double> steps =
        span > 1000 ? std::vector{1.0}
        : span > 8  ? std::vector{1.0, 2.0, 5.0}
                    : std::vector{1.0, 1.2, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0};
    std::vector<double> numbers;
    for (auto power = std::lround(std::floor(std::log10(range.low)));
         std::pow(10, power) < range.high; ++power)
        for (const double step : steps)
            numbers.push_back(step * std::pow(10, power));
    return numbers;
}

class Painter {
public:
    explicit Painter(const Chart& chart) {
        const std::size_t height =
            std::visit([](const auto& content) { return height_of(content); }, chart.content);
        script_.line("set terminal svg size {},{} dynamic noenhanced font 'sans-serif,12' "
                     "background '#ffffff'",
                     chart.is_narrow ? narrow_width : chart_width, frame_height + height);
        script_.line("set encoding utf8");
        script_.line("set label 1 {} at screen 0.01, screen 1 offset 0,-1 font ',15'",
                     script_.quote(chart.title, title_length));
        script_.line("set label 2 {} at screen 0.01, screen 1 offset 0,-2.2 textcolor '#555555'",
                     script_.quote(chart.basis, title_length + 25));
        script_.line("set tmargin 3.6");
        script_.line("set border 3 linecolor '#555555'");
        script_.line("set tics nomirror out scale 0.6,0 textcolor '#222222'");
        script_.line("set xtics offset 0,0.3; set xlabel offset 0,0.7");
        script_.line("set key below left Left reverse samplen 2 height 0.6; set clip two");
        std::visit([&](const auto& content) { paint(content); }, chart.content);
    }

    std::string picture(std::string_view id_prefix) const { return script_.run(id_prefix); }

private:
    void paint(const Lines& lines, std::optional<Range> x_range = {}) {
        std::vector<double> xs, ys;
        for (const Trace& trace : lines.traces)
            for (const Point& point : trace.points) {
                xs.push_back(point.x);
                ys.push_back(point.y);
                if (point.range) ys.insert(ys.end(), {point.range->low, point.range->high});
            }
        set_axis('x', lines.x, xs);
        set_axis('y', lines.y, ys);
        if (x_range) set_range('x', *x_range);
        script_.line("set grid xtics ytics linetype 1 linecolor '#e8e8e8'");

        // Ranges come first, so that none covers a line.
        for (const Trace& trace : lines.traces)
            add_range(trace);
        for (const Trace& trace : lines.traces)
            add_trace(trace);
        plot();
    }

    void paint(const Bars& bars, std::optional<Range> x_range = {}) {
        Extent extent;
        std::string ranges, notes;
        std::size_t longest_note = 0;
        for (const BarSet& set : bars.sets) {
            std::string boxes;
            for (const Bar& bar : set.bars) {
                extent.add(Range{bar.from, bar.to});
                extent.add(bar.range);
                boxes += fmt::format("{} {} {}\n", bar.row, bar.from, bar.to);
                const Range range = bar.range.value_or(Range{bar.to, bar.to});
                if (range.low < range.high)
                    ranges += fmt::format("{} {} {}\n", bar.row, range.low, range.high);
                if (bar.note.empty()) continue;
                // Past the guide, which would otherwise strike through it.
                notes += fmt::format("{} {} {}\n", bar.row,
                                     std::max({bar.to, range.high, bars.guide.value_or(0)}),
                                     script_.quote(bar.note, row_length));
                longest_note = std::max(longest_note, bar.note.size());
            }
            // The outline keeps a very short bar visible.
            add(boxes,
                fmt::format("using 2:1:2:3:($1-0.36):($1+0.36) with boxxyerror fillstyle solid "
                            "linewidth 0.6 linecolor '#{:06x}'",
                            set.colour),
                set.label);
        }
        if (bars.guide) {
            extent.add(*bars.guide);
            add(fmt::format("{0} -1\n{0} {1}\n", *bars.guide, bars.rows.size()),
                "with lines dashtype 2 linecolor '#222222'");
        }
        add(ranges, "using 2:1:2:3 with xerrorbars pointsize 0 pointtype 7 linewidth 1.3 linecolor "
                    "'#222222'");
        add(notes, "using 2:1:3 with labels left offset 0.7,0");

        set_range('x', x_range.value_or(extent.padded(0.022 * static_cast<double>(longest_note))));
        script_.line("set xlabel {}", script_.quote(bars.axis, title_length));
        script_.line("set format x '%.10g'");
        script_.line("set grid xtics noytics linetype 1 linecolor '#e8e8e8'");
        // Its columns are fitted to the whole picture, of which long labels take the left half.
        if (longest(bars.rows) > row_length / 3) script_.line("set key right");
        set_rows(bars.rows);
        plot();
    }

    // A cell that stands for several shows the hottest.
    void paint(const Heat& heat) {
        std::size_t columns = 1;
        for (const std::vector<double>& row : heat.cells)
            columns = std::max(columns, row.size());
        const std::size_t stride = (columns + most_heat_columns - 1) / most_heat_columns;

        Extent extent;
        std::string boxes;
        for (std::size_t row = 0; row < heat.cells.size(); ++row)
            for (std::span<const double> rest = heat.cells[row]; !rest.empty();) {
                const auto cell = rest.first(std::min(stride, rest.size()));
                const std::size_t first = heat.cells[row].size() - rest.size();
                extent.add(std::ranges::max(cell));
                boxes += fmt::format("{} {} {} {}\n", row, first, first + cell.size(),
                                     std::ranges::max(cell));
                rest = rest.subspan(cell.size());
            }
        add(boxes, "using 2:1:($2-0.46):($3-0.54):($1-0.46):($1+0.46):4 with boxxyerror fillstyle "
                   "solid noborder linecolor palette");

        script_.line("set palette maxcolors 32 defined (0 '#f3f1ea', 1 '#fdc572', 2 '#e8602c', 3 "
                     "'#7f0d1c')");
        script_.line("set cblabel {}", script_.quote(heat.unit, row_length));
        script_.line("set rmargin at screen 0.86");
        script_.line("set cbrange [0:{:e}]", std::max(extent.padded(0).high, 1e-9));
        script_.line("set xlabel {}", script_.quote(heat.axis, title_length));
        script_.line("set xtics {}", columns <= 16 ? 1 : columns / 8);
        set_range('x', {-0.5, static_cast<double>(columns) - 0.5});
        set_rows(heat.rows);
        plot();
    }

    void paint(const Timeline& timeline) {
        const double split = (static_cast<double>(height_of(timeline.lanes)) + frame_height / 2.0) /
                             static_cast<double>(height_of(timeline) + frame_height);
        const Range time{0, timeline.end > 0 ? timeline.end : 1};
        script_.line("set multiplot; set lmargin {}; set rmargin 3",
                     std::clamp<std::size_t>(longest(timeline.lanes.rows), 10, row_length) + 3);
        script_.line("set origin 0,{0}; set size 1,1-{0}", split);
        paint(timeline.plot, time);
        script_.line("unset label; unset ylabel; set tmargin 0.5; set origin 0,0; set size 1,{}",
                     split);
        paint(timeline.lanes, time);
        script_.line("unset multiplot");
    }

    void set_range(char axis, Range range) {
        script_.line("set {}range [{:e}:{:e}]", axis, range.low, range.high);
    }

    void set_tics(char axis, const std::vector<double>& values) {
        std::vector<std::string> tics;
        tics.reserve(values.size());
        for (const double value : values)
            tics.push_back(fmt::format("'{0:.10g}' {0:e}", value));
        script_.line("set {}tics ({})", axis, fmt::join(tics, ", "));
    }

    void set_axis(char name, const Axis& axis, const std::vector<double>& values) {
        const std::set<double> distinct(values.begin(), values.end());
        // Counts that double from one run to the next would crowd the start of a linear axis.
        const bool doubling =
            axis.scale == Axis::Scale::counts && !distinct.empty() && *distinct.begin() > 0 &&
            *std::next(distinct.begin(), (std::ssize(distinct) - 1) / 2) < *distinct.rbegin() / 10;
        const bool logarithmic = doubling || axis.scale == Axis::Scale::logarithmic;
        Extent extent(logarithmic);
        for (const double value : distinct)
            extent.add(value);
        const Range range = extent.padded(0.04);

        script_.line("set {}label {}", name, script_.quote(axis.label, title_length));
        script_.line("set format {} '%.10g'", name);
        set_range(name, range);
        if (logarithmic) script_.line("set logscale {}", name);
        if (axis.scale == Axis::Scale::logarithmic) set_tics(name, round_numbers(range));
        if (axis.scale != Axis::Scale::counts || distinct.empty()) return;

        const auto position = [&](double value) { return logarithmic ? std::log(value) : value; };
        const double least_gap = 0.045 * (position(range.high) - position(range.low));
        std::vector<double> tics;
        for (const double value : distinct)
            if (tics.empty() || position(value) - position(tics.back()) >= least_gap)
                tics.push_back(value);
        set_tics(name, tics);
    }

    void set_rows(const std::vector<std::string>& rows) {
        std::vector<std::string> tics;
        tics.reserve(rows.size());
        const std::size_t lines = row_lines(rows);
        for (const std::string& row : rows)
            tics.push_back(
                fmt::format("{} {}", script_.quote(row, row_length, lines), tics.size()));
        script_.line("set ytics scale 0 ({})", fmt::join(tics, ", "));
        set_range('y', {static_cast<double>(rows.size()) - 0.4, -0.6});
    }

    void add_range(const Trace& trace) {
        std::string rows;
        for (const Point& point : trace.points)
            if (point.range)
                rows += fmt::format("{} {} {}\n", point.x, point.range->low, point.range->high);
        add(rows, fmt::format("using 1:2:{} linecolor '#{:06x}'",
                              trace.points.size() > 1
                                  ? "3 with filledcurves fillstyle transparent solid 0.15 noborder"
                                  : "2:3 with yerrorbars pointsize 0",
                              trace.colour));
    }

    // Curves differ in their marks too, so that one is seen where another covers it.
    void add_trace(const Trace& trace) {
        constexpr std::array marks{7, 5, 9, 13, 11};
        constexpr std::array styles{
            "linespoints linewidth 2 pointtype {} pointsize 0.6",
            "points linewidth 1.6 pointtype 6 pointsize 1",
            "steps linewidth 1.6",
            "lines dashtype 2",
            "filledcurves y1=0 fillstyle solid noborder",
        };
        const std::string style =
            fmt::format(fmt::runtime(styles.at(static_cast<std::size_t>(trace.style))),
                        marks.at(elements_.size() % marks.size()));
        std::string rows;
        for (const Point& point : trace.points)
            rows += fmt::format("{} {}\n", point.x, point.y);
        add(rows, fmt::format("with {} linecolor '#{:06x}'", style, trace.colour), trace.label);
    }

    void add(const std::string& rows, std::string_view style, std::string_view label = "") {
        if (rows.empty()) return;
        const std::string block = script_.data(rows);
        elements_.push_back(
            fmt::format("{} {} title {}", block, style, script_.quote(label, key_length)));
    }

    void plot() {
        if (elements_.empty()) elements_.emplace_back("NaN notitle");
        script_.line("plot {}", fmt::join(elements_, ", "));
        elements_.clear();
    }

    Gnuplot script_;
    std::vector<std::string> elements_; // Of the next plot command.
};

}

std::string draw(const Chart& chart, std::string_view id_prefix) {
    return Painter(chart).picture(id_prefix);
}

}
