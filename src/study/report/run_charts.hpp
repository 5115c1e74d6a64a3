// The charts of a group of series. Each function adds none if the runs lack its figures.
#pragma once

#include "series.hpp"

namespace pgcontend::report {

// speed_charts.cpp.
void add_throughput(Section& section, std::span<const Series> group);
void add_latency(Section& section, std::span<const Series> group);
void add_figures(Section& section, std::span<const Series> group);

// cause_charts.cpp.
void add_time(Section& section, std::span<const Series> group);
void add_heat(Section& section, std::span<const Series> group);
void add_fast_path(Section& section, std::span<const Series> group);

// profile_charts.cpp.
void add_profiles(Section& section, std::span<const Series> group);

// Runs of at most `size` neighbours, as even as they can be.
template <class T>
std::vector<std::span<const T>> in_chunks(std::span<const T> rest, std::size_t size) {
    std::vector<std::span<const T>> chunks;
    for (std::size_t left = (rest.size() + size - 1) / size; left > 0; --left) {
        chunks.push_back(rest.first((rest.size() + left - 1) / left));
        rest = rest.subspan(chunks.back().size());
    }
    return chunks;
}

inline constexpr std::size_t most_rows = 24;

// "pg17, 8 clients".
std::string run_label(const Series& series, std::uint32_t clients);

}
