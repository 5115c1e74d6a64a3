#pragma once

#include "pgcontend/sql/token.hpp"
#include "script.hpp"

namespace pgcontend::capture {

using sql::is_among;

// The commands of the text that errors call `name`. A variable begins with `variable_mark`: a colon
// in a script, and a dollar in pg_stat_statements. Throws InputError.
std::vector<Command> split_commands(std::string_view text, std::string name, char variable_mark);

}
