#pragma once

#include "pgcontend/config/key_table.hpp"
#include "pgcontend/config/settings.hpp"

namespace pgcontend {

// PostgreSQL's MAX_BACKENDS.
inline constexpr std::uint32_t backend_limit = 262'143;

const KeyTable<Settings>& settings_table();

}
