#pragma once

#include "pgcontend/config/table.hpp"
#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

const Table<Machine>& machine_table();

}
