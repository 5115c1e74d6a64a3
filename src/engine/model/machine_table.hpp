#pragma once

#include "pgcontend/config/table.hpp"
#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

inline constexpr std::uint32_t thread_limit = 4096;

const Table<Machine>& machine_table();

}
