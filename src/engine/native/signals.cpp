#include "signals.hpp"

#include <algorithm>

namespace pgcontend {

Signals::Signals() {
    sigemptyset(&interrupts_);
    sigaddset(&interrupts_, SIGINT);
    sigaddset(&interrupts_, SIGTERM);
    struct sigaction hangup {};
    sigaction(SIGHUP, nullptr, &hangup);
    const bool under_nohup = hangup.sa_handler == SIG_IGN;
    if (!under_nohup) sigaddset(&interrupts_, SIGHUP);

    watched_ = interrupts_;
    sigaddset(&watched_, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watched_, &previous_mask_);

    // An inherited SIG_IGN would make Linux discard the children's exit statuses.
    struct sigaction standard {};
    standard.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &standard, &previous_child_action_);
}

Signals::~Signals() {
    // A second Ctrl-C must not kill the process before it prints what the first one asked for.
    while (take(interrupts_, {}) > 0) {
    }
    sigaction(SIGCHLD, &previous_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &previous_mask_, nullptr);
}

bool Signals::wait(Duration timeout) {
    return take(watched_, timeout) == SIGCHLD;
}

bool Signals::is_interrupted() {
    if (!is_interrupted_) take(interrupts_, {});
    return is_interrupted_;
}

void Signals::become_backend() {
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGHUP, SIG_IGN);
    std::signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
}

int Signals::take(const sigset_t& signals, Duration timeout) {
    constexpr long second = std::nano::den;
    const auto nanoseconds = std::max(timeout, Duration::zero()).count();
    const timespec limit{nanoseconds / second, nanoseconds % second};
    const int signal = sigtimedwait(&signals, nullptr, &limit);
    is_interrupted_ |= signal > 0 && signal != SIGCHLD;
    return signal;
}

}
