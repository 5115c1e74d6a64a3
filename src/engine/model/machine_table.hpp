#pragma once

#include "pgcontend/config/key_table.hpp"
#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

const KeyTable<Machine>& machine_table();

}
