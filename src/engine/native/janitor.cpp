#include "janitor.hpp"

#include "pgcontend/process/data_directory.hpp"

#include <array>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pgcontend {
namespace {

[[noreturn]] void sweep_after(int lifeline) noexcept {
    prctl(PR_SET_NAME, "pgc-janitor"); // Out of the way of `killall -9 pgcontend`.
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    char byte = 0;
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1));
    // A dying process may close the pipe a moment before it lets go of the folder's lock.
    for (const int milliseconds : {0, 100, 900}) {
        std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
        DataDirectory::remove_abandoned();
    }
    _exit(EXIT_SUCCESS);
}

}

// A run that cannot have a janitor goes ahead: the next run removes whatever it leaves.
Janitor::Janitor() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    lifeline_ = ends[1];
    pid_ = fork();
    if (pid_ == 0) sweep_after(ends[0]);
    if (pid_ > 0) setpgid(pid_, pid_); // It must outlive a kill of the whole group.
    close(ends[0]);
}

Janitor::~Janitor() {
    if (pid_ > 0) {
        kill(pid_, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
    }
    if (lifeline_ >= 0) close(lifeline_);
}

}
