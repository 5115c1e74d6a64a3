// What the programs have in common: exit statuses, logging and standard output.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

using Arguments = std::vector<std::string>;

inline constexpr const char* version_line = "pgcontend " PGCONTEND_VERSION "\n";

enum ExitStatus : int { exit_done = 0, exit_failed = 1, exit_bad_input = 2 };

// Sends logs to standard error, runs `body`, and turns what it throws into a message and a status.
int run_program(const std::string& name, int argc, char** argv,
                const std::function<ExitStatus(const Arguments&)>& body);

// Writes to standard output at once. Throws if that fails. Here and in the logs, control characters
// other than line ends and tabs are escaped.
void print(std::string_view output);

void inform(std::string_view message);
void warn(std::string_view message);

}
