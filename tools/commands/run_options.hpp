// The options that describe runs, for every command that makes them.
#pragma once

#include "common/command_line.hpp"
#include "pgcontend/config/settings.hpp"

namespace pgcontend {

void add_run_options(CommandLine& line);

// One for each count in --clients. Throws InputError.
std::vector<Settings> settings_of_runs(const CommandLine& line);

}
