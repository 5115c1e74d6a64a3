// What the commands that read measured curves have in common.
#pragma once

#include "common/command_line.hpp"
#include "pgcontend/study/validate.hpp"

namespace pgcontend {

void add_curve_options(CommandLine& line);
ValidationOptions curve_options_of(const CommandLine& line);

// It logs the file's warnings.
Validation read_measured_curves(const std::string& path, const ValidationOptions& options);

ValidationProgress progress_lines();

}
