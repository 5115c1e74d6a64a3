// The options that describe runs, for every command that makes them.
#pragma once

#include "common/command_line.hpp"
#include "pgcontend/config/settings.hpp"

namespace pgcontend {

void add_run_options(CommandLine& line);

// One for each count in --clients. Warns of the settings that will have no effect. Throws
// InputError.
std::vector<Settings> settings_of_runs(const CommandLine& line);

// The same in three steps. The first reads the settings file, and the last the workload file.
std::vector<Assignment> assignments_of_runs(const CommandLine& line);
std::vector<Settings> settings_of_runs(const CommandLine& line,
                                       std::vector<Assignment> assignments);
std::vector<Settings> with_workload_read(std::vector<Settings> runs);
// With a lock table that grows, if the workload has upper bounds and the user has not chosen one.
std::vector<Settings> with_room_for_upper_bounds(std::vector<Settings> runs);

}
