// What a chart shows, in words and numbers. Any text here may be a user's.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pgcontend::output {

using Colour = std::uint32_t; // 0xRRGGBB.

// The first six are Okabe and Ito's, which people with poor colour vision can tell apart.
inline constexpr auto palette = std::to_array<Colour>(
    {0xd55e00, 0x0072b2, 0x009e73, 0xe69f00, 0xcc79a7, 0x56b4e9, 0x332288, 0x999933});
inline constexpr Colour red = palette[0], blue = palette[1], green = palette[2], amber = palette[3];
inline constexpr Colour grey = 0x999999;

struct Range {
    double low = 0;
    double high = 0;
};

struct Point {
    double x = 0;
    double y = 0;
    std::optional<Range> range = {};
};

struct Trace {
    // An area is filled down to zero, and covers the traces before it.
    enum class Style : std::uint8_t { curve, rings, steps, guide, area };

    std::string label; // Empty: not in the key.
    Colour colour = grey;
    Style style = Style::curve;
    std::vector<Point> points = {};
};

struct Axis {
    // `counts` is for whole numbers such as clients: it has a tic at each, as far as they fit.
    enum class Scale : std::uint8_t { linear, logarithmic, counts };

    std::string label;
    Scale scale = Scale::linear;
};

struct Lines {
    Axis x;
    Axis y;
    std::vector<Trace> traces = {};
};

struct Bar {
    std::size_t row = 0;
    double from = 0;
    double to = 0;
    std::optional<Range> range = {};
    std::string note = {}; // Written after its end.
};

struct BarSet {
    std::string label; // Empty: not in the key.
    Colour colour = grey;
    std::vector<Bar> bars = {};
};

// Horizontal, with the first row at the top.
struct Bars {
    std::string axis;
    std::vector<std::string> rows = {};
    std::vector<BarSet> sets = {};
    std::optional<double> guide = {};
};

struct Heat {
    std::string axis;
    std::string unit;
    std::vector<std::string> rows = {};
    std::vector<std::vector<double>> cells = {}; // By row. Rows may differ in length.
};

// Lanes below a plot, on one axis of time.
struct Timeline {
    Lines plot;
    Bars lanes;
    double end = 0;
};

struct Chart {
    std::string title;
    std::string basis; // Says "measured" or "modelled". It is part of the picture.
    std::string caption;
    std::variant<Lines, Bars, Heat, Timeline> content;
    bool is_narrow = false; // Drawn so that it can still be read on a phone.
};

// An <svg> element, in which every id begins with `id_prefix`. Runs gnuplot.
std::string draw(const Chart& chart, std::string_view id_prefix);

}
