#include "process.hpp"

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <thread>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pgcontend {
namespace {

// Processes that share a descriptor would overwrite each other without O_APPEND.
int capture_file() {
    const int file = memfd_create("captured", MFD_CLOEXEC);
    if (file < 0 || fcntl(file, F_SETFL, O_APPEND) != 0)
        throw std::runtime_error("could not create a file for output");
    return file;
}

std::string contents(int file) {
    std::string text;
    std::array<char, 4096> block{};
    while (true) {
        const auto count = pread(file, block.data(), block.size(), static_cast<off_t>(text.size()));
        if (count <= 0) return text;
        text.append(block.data(), static_cast<std::size_t>(count));
    }
}

}

Process::Process(const std::string& program, const Words& arguments, const char* output_path)
    : out_(capture_file()), err_(capture_file()), pid_(fork()) {
    if (pid_ < 0) throw std::runtime_error("could not fork");
    setpgid(pid_, pid_);
    if (pid_ > 0) return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output_path ? open(output_path, O_WRONLY) : out_, STDOUT_FILENO);
    dup2(err_, STDERR_FILENO);
    std::vector<char*> argv{const_cast<char*>(program.c_str())};
    for (const std::string& argument : arguments)
        argv.push_back(const_cast<char*>(argument.c_str()));
    argv.push_back(nullptr);
    execv(program.c_str(), argv.data());
    _exit(127);
}

Process::~Process() {
    if (!finished_) {
        kill(-pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }
    close(out_);
    close(err_);
}

std::string Process::out_so_far() const {
    return contents(out_);
}

ProcessOutcome Process::finish() {
    int status = 0;
    finished_ = eventually([&] { return waitpid(pid_, &status, WNOHANG) == pid_; });
    if (!finished_) throw std::runtime_error("the program hangs, having said: " + contents(err_));
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents(out_),
            contents(err_)};
}

bool eventually(const std::function<bool()>& condition) {
    using namespace std::chrono;
    const auto deadline = steady_clock::now() + 60s;
    while (!condition()) {
        if (steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(5ms);
    }
    return true;
}

bool has_ended(pid_t pid) {
    std::string line;
    std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line);
    return line.empty() || line.at(line.rfind(')') + 2) == 'Z';
}

}
