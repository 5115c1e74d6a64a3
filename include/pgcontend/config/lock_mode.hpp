#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pgcontend {

// PostgreSQL's heavyweight lock modes, with its numbers.
enum class LockMode : std::uint8_t {
    access_share = 1,
    row_share,
    row_exclusive,
    share_update_exclusive,
    share,
    share_row_exclusive,
    exclusive,
    access_exclusive,
};

inline constexpr std::array all_lock_modes{
    LockMode::access_share,  LockMode::row_share,
    LockMode::row_exclusive, LockMode::share_update_exclusive,
    LockMode::share,         LockMode::share_row_exclusive,
    LockMode::exclusive,     LockMode::access_exclusive,
};

constexpr unsigned number(LockMode mode) {
    return static_cast<unsigned>(mode);
}

// As pg_locks.mode spells it.
constexpr std::string_view name(LockMode mode) {
    constexpr std::array<std::string_view, all_lock_modes.size()> names{
        "AccessShareLock", "RowShareLock",          "RowExclusiveLock", "ShareUpdateExclusiveLock",
        "ShareLock",       "ShareRowExclusiveLock", "ExclusiveLock",    "AccessExclusiveLock",
    };
    return names[number(mode) - 1];
}

}
