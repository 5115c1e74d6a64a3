#include "children.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pgcontend {
namespace {

// Leaves by _exit: the destructors and buffers that it inherited are the postmaster's.
[[noreturn]] void live_as_child(pid_t parent, const std::function<void()>& body) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const bool already_orphaned = getppid() != parent;
    if (already_orphaned) _exit(EXIT_FAILURE);
    try {
        body();
    } catch (const std::exception& error) {
        spdlog::error("backend with pid {}: {}", getpid(), error.what());
        _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

}

Children::Children(std::uint32_t capacity) {
    children_.reserve(capacity);
}

pid_t Children::spawn(const std::function<void()>& body) {
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid == 0) live_as_child(parent, body);
    if (pid < 0)
        throw std::runtime_error(fmt::format(
            "could not fork backend {}: {}; use fewer clients, set pool_size, or raise the limit "
            "on processes (ulimit -u)",
            children_.size(), std::strerror(errno)));
    children_.push_back({pid});
    ++alive_;
    return pid;
}

// Asks for each pid, so as to leave the process's other children to whoever made them.
std::optional<Children::Crash> Children::poll() {
    for (Child& child : children_) {
        int status = 0;
        if (child.state == State::ended ||
            waitpid(child.pid, &status, WNOHANG | WUNTRACED | WCONTINUED) <= 0)
            continue;
        change(child, WIFSTOPPED(status)     ? State::suspended
                      : WIFCONTINUED(status) ? State::running
                                             : State::ended);
        if (WIFSIGNALED(status))
            return Crash{WTERMSIG(status),
                         fmt::format("{} was terminated by signal {}: {}", label(child),
                                     WTERMSIG(status), strsignal(WTERMSIG(status)))};
        if (WIFEXITED(status) && WEXITSTATUS(status) != EXIT_SUCCESS)
            return Crash{
                0, fmt::format("{} exited with status {}", label(child), WEXITSTATUS(status))};
    }
    return std::nullopt;
}

void Children::kill_all() {
    for (const Child& child : children_)
        if (child.state != State::ended) kill(child.pid, SIGKILL);
    for (Child& child : children_) {
        if (child.state == State::ended) continue;
        TEMP_FAILURE_RETRY(waitpid(child.pid, nullptr, 0));
        change(child, State::ended);
    }
}

std::string Children::straggler() const {
    const State wanted = any_suspended() ? State::suspended : State::running;
    const auto child = std::ranges::find(children_, wanted, &Child::state);
    if (child == children_.end()) return "no backend is left";
    return fmt::format("{} {}", label(*child),
                       any_suspended() ? "is stopped by a signal" : "does not respond");
}

void Children::change(Child& child, State state) {
    if (child.state == State::suspended) --suspended_;
    if (state == State::suspended) ++suspended_;
    if (state == State::ended) --alive_;
    child.state = state;
}

std::string Children::label(const Child& child) const {
    return fmt::format("backend {} (pid {})", &child - children_.data(), child.pid);
}

}
