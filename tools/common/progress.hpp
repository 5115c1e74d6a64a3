// Shows on a terminal that a long command is alive, and lets it end early.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>

namespace pgcontend {

// While it exists, and if standard error is a terminal, a line there is redrawn every second from
// the second on. A timer's signal does that, since a process that forks backends may have no second
// thread.
class ProgressLine {
public:
    explicit ProgressLine(const std::string& program);
    ~ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
};

// Keeps the line off the terminal while something else is written.
class ProgressPause {
public:
    ProgressPause();
    ~ProgressPause();
    ProgressPause(const ProgressPause&) = delete;
    ProgressPause& operator=(const ProgressPause&) = delete;
};

// Adds "3 of 24 simulations" to the line. `what` is a string literal.
void set_progress(const char* what, std::size_t done, std::size_t total);

// From now on the first Ctrl-C, SIGTERM or SIGHUP only sets this flag. A second ends the process.
const std::atomic<bool>& catch_interrupts();

}
