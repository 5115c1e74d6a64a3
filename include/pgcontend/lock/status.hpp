#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend {

// A row of pg_locks.
struct LockStatus {
    LockTag tag;
    std::uint32_t slot = 0;
    LockMode mode = LockMode::access_share;
    bool granted = true;
    bool fastpath = false;

    friend bool operator==(const LockStatus&, const LockStatus&) = default;
};

}
