#pragma once

#include "pgcontend/config/key_table.hpp"
#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

inline constexpr std::string_view postgres_section = "PostgreSQL, on every machine";

const KeyTable<Machine>& machine_table();

}
