#include "common/progress.hpp"

#include <fmt/core.h>

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <optional>

namespace pgcontend {
namespace {

// All that the signal handlers touch.
struct {
    std::atomic<const char*> program = nullptr;
    std::atomic<const char*> what = nullptr;
    std::atomic<std::size_t> done = 0;
    std::atomic<std::size_t> total = 0;
    std::atomic<unsigned> seconds = 1;
    std::atomic<unsigned> pauses = 0;
    std::atomic<std::size_t> width = 0; // Of the line that is showing.
    std::atomic<bool> interrupted = false;
} state;

std::optional<timer_t> timer;

// With spaces, so that the program writes no escape sequence at all.
void draw(std::string_view text) {
    std::array<char, 256> line{};
    const std::size_t width = std::max(state.width.exchange(text.size()), text.size());
    const char* const end =
        fmt::format_to_n(line.data(), line.size(), "\r{:{}}\r", text, width).out;
    const int saved = errno;
    if (width > 0 && write(STDERR_FILENO, line.data(), end - line.data()) < 0) errno = saved;
}

void on_tick(int) {
    const unsigned seconds = ++state.seconds;
    // A job in the background leaves the terminal to the one in front.
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (state.pauses > 0 || (foreground > 0 && foreground != getpgrp())) return;
    std::array<char, 80> text{};
    const char* const what = state.what;
    const char* const end =
        what == nullptr ? fmt::format_to_n(text.data(), text.size(), "{}: working, {} s",
                                           state.program.load(), seconds)
                              .out
                        : fmt::format_to_n(text.data(), text.size(), "{}: {} of {} {} done, {} s",
                                           state.program.load(), state.done.load(),
                                           state.total.load(), what, seconds)
                              .out;
    draw({text.data(), end});
}

void handle(int signal, void (*handler)(int), int flags) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART | flags;
    sigaction(signal, &action, nullptr);
}

}

ProgressLine::ProgressLine(const std::string& program) {
    if (isatty(STDERR_FILENO) == 0) return;
    state.program = program.c_str();
    handle(SIGALRM, on_tick, 0);
    // Unlike setitimer's, this timer does not outlive an exec.
    if (timer_t made{}; timer_create(CLOCK_MONOTONIC, nullptr, &made) == 0) {
        const itimerspec every_second{.it_interval = {1, 0}, .it_value = {2, 0}};
        timer_settime(timer.emplace(made), 0, &every_second, nullptr);
    }
}

ProgressLine::~ProgressLine() {
    const ProgressPause pause;
    if (timer) timer_delete(*timer);
}

ProgressPause::ProgressPause() {
    ++state.pauses;
    draw("");
}

ProgressPause::~ProgressPause() {
    --state.pauses;
}

void set_progress(const char* what, std::size_t done, std::size_t total) {
    state.done = done;
    state.total = total;
    state.what = what;
}

const std::atomic<bool>& catch_interrupts() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction inherited {};
        sigaction(signal, nullptr, &inherited);
        const bool under_nohup = signal == SIGHUP && inherited.sa_handler == SIG_IGN;
        if (!under_nohup)
            handle(
                signal, [](int) { state.interrupted = true; }, SA_RESETHAND);
    }
    return state.interrupted;
}

}
