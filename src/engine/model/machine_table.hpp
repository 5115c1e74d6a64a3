#pragma once

#include "pgcontend/config/key_table.hpp"
#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

inline constexpr std::uint32_t thread_limit = 4096;

const KeyTable<Machine>& machine_table();

}
