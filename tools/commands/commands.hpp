// The subcommands. Each has a file of its own and a row in main.cpp's table.
#pragma once

#include "common/program.hpp"
#include "common/progress.hpp"

namespace pgcontend {

ExitStatus report_command(const Arguments& arguments);
ExitStatus run_command(const Arguments& arguments);
ExitStatus advise_command(const Arguments& arguments);
ExitStatus diagnose_command(const Arguments& arguments);
ExitStatus bench_command(const Arguments& arguments);
ExitStatus calibrate_command(const Arguments& arguments);
ExitStatus rehearse_command(const Arguments& arguments);
ExitStatus capture_command(const Arguments& arguments);
ExitStatus spec_command(const Arguments& arguments);
ExitStatus check_command(const Arguments& arguments);
ExitStatus machines_command(const Arguments& arguments);
ExitStatus validate_command(const Arguments& arguments);
ExitStatus settings_command(const Arguments& arguments);

}
