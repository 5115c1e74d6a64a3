// The spellings and defaults that the reader and the writer share. Each Keywords is in its enum's
// order.
#pragma once

#include "pgcontend/workload/workload.hpp"

#include <array>
#include <string_view>

namespace pgcontend::workload_file {

inline constexpr int format_version = 2;

template <std::size_t size>
using Keywords = std::array<std::string_view, size>;

inline constexpr auto relation_kinds = std::to_array<std::pair<std::string_view, RelationKind>>({
    {"table", RelationKind::table},
    {"index", RelationKind::index},
    {"partitioned_table", RelationKind::partitioned_table},
    {"partitioned_index", RelationKind::partitioned_index},
    {"toast", RelationKind::toast},
    {"sequence", RelationKind::sequence},
    {"view", RelationKind::view},
    {"materialized_view", RelationKind::materialized_view},
    {"foreign_table", RelationKind::foreign_table},
    {"composite_type", RelationKind::composite_type},
});
inline constexpr Keywords<2> lock_scopes{"transaction", "session"};
inline constexpr Keywords<3> picks{"by_key", "random", "all"};
inline constexpr Keywords<2> outside_actions{"skip", "clamp"};
inline constexpr Keywords<3> contexts{"planner", "executor", "prepare"};
inline constexpr Keywords<2> written_parts{"all", "sparse"};
inline constexpr Keywords<6> plan_kinds{"unknown",   "custom",     "generic",
                                        "replanned", "unprepared", "prepared"};
inline constexpr Keywords<12> gap_kinds{
    "left_out",         "unreadable", "beyond_top",    "only_planned", "upper_bound", "waiting",
    "parallel_workers", "no_counts",  "no_boundaries", "no_times",     "writes",      "unknown"};
inline constexpr Keywords<3> compute_kinds{"statement", "planning", "execution"};

template <std::size_t size, class Enum>
constexpr std::string_view spelling(const Keywords<size>& keywords, Enum value) {
    return keywords.at(static_cast<std::size_t>(value));
}

constexpr std::string_view spelling(RelationKind kind) {
    for (const auto& [keyword, meaning] : relation_kinds)
        if (meaning == kind) return keyword;
    return "";
}

constexpr LockMode default_mode(LockTagType type) {
    const bool usually_shared = type == LockTagType::relation || type == LockTagType::object;
    return usually_shared ? LockMode::access_share : LockMode::exclusive;
}

}
