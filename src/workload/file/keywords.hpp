// The spellings and defaults that the reader and the writer share. Each Keywords is in its enum's
// order.
#pragma once

#include "pgcontend/workload/workload.hpp"

#include <algorithm>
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
inline constexpr Keywords<4> contexts{"planner", "executor", "prepare", "plan"};
inline constexpr Keywords<2> written_parts{"all", "sparse"};
inline constexpr Keywords<6> plan_kinds{"unknown",   "custom",     "generic",
                                        "replanned", "unprepared", "prepared"};
inline constexpr Keywords<12> gap_kinds{
    "left_out",         "unreadable", "beyond_top",    "only_planned", "upper_bound", "waiting",
    "parallel_workers", "no_counts",  "no_boundaries", "no_times",     "writes",      "unknown"};
inline constexpr Keywords<6> row_actions{"lock", "update", "upsert", "delete", "insert", "dequeue"};
inline constexpr Keywords<4> row_modes{"key_share", "share", "no_key_update", "update"};
inline constexpr Keywords<6> distribution_kinds{"uniform",     "zipf",   "gaussian",
                                                "exponential", "listed", "per_client"};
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

constexpr RowMode default_mode(step::Row::Action action) {
    const bool keeps_key =
        action == step::Row::Action::update || action == step::Row::Action::upsert;
    return keeps_key ? RowMode::no_key_update : RowMode::update;
}

// An insert takes a fresh key, a queue has no end to speak of, and any other row may be drawn.
constexpr std::uint32_t default_row_count(step::Row::Action action, std::uint64_t table_rows) {
    if (action == step::Row::Action::insert) return 0;
    if (action == step::Row::Action::dequeue) return 1'000'000;
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(table_rows, UINT32_MAX));
}

constexpr LockMode default_mode(LockTagType type) {
    const bool usually_shared = type == LockTagType::relation || type == LockTagType::object;
    return usually_shared ? LockMode::access_share : LockMode::exclusive;
}

}
