#pragma once

#include "run_options.hpp"

namespace pgcontend {

// As settings_of_runs()'s first two steps, but if they ask for jemalloc, which cannot be loaded
// into a running process, the program starts again with it preloaded. Call before any other input
// or output.
std::vector<Settings> settings_of_native_runs(const CommandLine& line);

}
