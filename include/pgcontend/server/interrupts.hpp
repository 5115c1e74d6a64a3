#pragma once

#include <array>
#include <csignal>

namespace pgcontend::server {

// While this lives, Ctrl-C, SIGTERM and SIGHUP only set a flag, which leaves time to cancel a
// statement and to clean up. If that hangs, as on a dead network, SIGALRM ends the process.
class HeldInterrupts {
public:
    HeldInterrupts();
    ~HeldInterrupts();
    HeldInterrupts(const HeldInterrupts&) = delete;
    HeldInterrupts& operator=(const HeldInterrupts&) = delete;

private:
    static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
    std::array<struct sigaction, signals.size()> previous_{};
};

bool interrupt_is_pending();
// Throws std::runtime_error if one is.
void check_for_interrupts();

}
