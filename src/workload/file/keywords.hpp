// The spellings and defaults that the reader and the writer share. Each list is in its enum's
// order.
#pragma once

#include "pgcontend/workload/workload.hpp"

#include <array>
#include <string_view>

namespace pgcontend::workload_file {

inline constexpr int format_version = 2;

template <std::size_t size>
using Keywords = std::array<std::string_view, size>;

inline constexpr Keywords<5> relation_kinds{"table", "index", "partitioned_table",
                                            "partitioned_index", "toast"};
inline constexpr Keywords<2> lock_scopes{"transaction", "session"};
inline constexpr Keywords<3> picks{"by_key", "random", "all"};
inline constexpr Keywords<2> outside_actions{"skip", "clamp"};
inline constexpr Keywords<3> contexts{"planner", "executor", "prepare"};
inline constexpr Keywords<2> written_parts{"all", "sparse"};
inline constexpr Keywords<4> plan_kinds{"unknown", "custom", "generic", "replanned"};
inline constexpr Keywords<12> gap_kinds{
    "left_out",         "unreadable", "beyond_top",    "only_planned", "upper_bound", "waiting",
    "parallel_workers", "no_counts",  "no_boundaries", "no_times",     "writes",      "unknown"};
inline constexpr Keywords<3> compute_kinds{"statement", "planning", "execution"};

template <std::size_t size, class Enum>
constexpr std::string_view spelling(const Keywords<size>& keywords, Enum value) {
    return keywords.at(static_cast<std::size_t>(value));
}

constexpr LockMode default_mode(LockTagType type) {
    const bool usually_shared = type == LockTagType::relation || type == LockTagType::object;
    return usually_shared ? LockMode::access_share : LockMode::exclusive;
}

}
