// The modes of row locks, and what a request does when it meets one.
#pragma once

#include "pgcontend/config/lock_mode.hpp"

#include <cstdint>

namespace pgcontend {

// LockTupleMode, weakest first.
enum class RowMode : std::uint8_t { key_share, share, no_key_update, update };

// LockWaitPolicy.
enum class WaitPolicy : std::uint8_t { block, skip_locked, nowait };

// The mode of the heavyweight lock in whose queue a request for the row waits its turn.
constexpr LockMode tuple_lock_mode(RowMode mode) {
    switch (mode) {
    case RowMode::key_share:
        return LockMode::access_share;
    case RowMode::share:
        return LockMode::row_share;
    case RowMode::no_key_update:
        return LockMode::exclusive;
    case RowMode::update:
        break;
    }
    return LockMode::access_exclusive;
}

// Each mode conflicts with one more than the last: KEY SHARE with the strongest, UPDATE with all.
constexpr bool conflict(RowMode a, RowMode b) {
    return static_cast<int>(a) + static_cast<int>(b) >= static_cast<int>(RowMode::update);
}

}
