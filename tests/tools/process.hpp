#pragma once

#include <functional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace pgcontend {

using Words = std::vector<std::string>;

struct ProcessOutcome {
    int status = 0; // As a shell reports it: 128 plus the signal, if one ended the process.
    std::string out;
    std::string err;
};

// A program in a process group of its own, which is killed if the test leaves it running.
class Process {
public:
    // Standard output is captured, unless it goes to `output_path`.
    Process(const std::string& program, const Words& arguments, const char* output_path = nullptr);
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    pid_t pid() const { return pid_; }
    std::string out_so_far() const;
    // Throws if the program hangs.
    ProcessOutcome finish();

private:
    int out_;
    int err_;
    pid_t pid_;
    bool finished_ = false;
};

// Polls until `condition` holds. False after a time that even a loaded machine does not need.
bool eventually(const std::function<bool()>& condition);

// True for a zombie too, since a container's init may never collect it.
bool has_ended(pid_t pid);

}
