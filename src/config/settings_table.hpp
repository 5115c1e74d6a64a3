#pragma once

#include "pgcontend/config/key_table.hpp"
#include "pgcontend/config/settings.hpp"

namespace pgcontend {

// PostgreSQL's MAX_BACKENDS and FP_LOCK_GROUPS_PER_BACKEND_MAX.
inline constexpr std::uint32_t backend_limit = 262'143;
inline constexpr std::uint32_t fastpath_group_limit = 1024;

const KeyTable<Settings>& settings_table();

}
