#pragma once

#include "pgcontend/config/units.hpp"

#include <csignal>

namespace pgcontend {

// While this lives, SIGCHLD and the signals that interrupt a run are blocked, and are taken only
// by its methods. So there are no handlers, and an interruption never skips the clean-up.
class Signals {
public:
    Signals();
    ~Signals();
    Signals(const Signals&) = delete;
    Signals& operator=(const Signals&) = delete;

    // Sleeps until a signal comes, at most for `timeout`. True if a child has changed state.
    bool wait(Duration timeout);

    // Whether a signal has asked the run to end.
    bool is_interrupted();

    // A terminal signals the whole process group; backends leave that to the postmaster.
    static void become_backend();

private:
    int take(const sigset_t& signals, Duration timeout);

    sigset_t interrupts_{};
    sigset_t watched_{};
    sigset_t previous_mask_{};
    struct sigaction previous_child_action_ {};
    bool is_interrupted_ = false;
};

}
