#include "pgcontend/server/interrupts.hpp"

#include <stdexcept>

#include <unistd.h>

namespace pgcontend::server {
namespace {

constexpr unsigned seconds_to_clean_up = 10;

volatile std::sig_atomic_t pending = 0;

extern "C" void note_interrupt(int /*signal*/) {
    if (pending == 0) alarm(seconds_to_clean_up);
    pending = 1;
}

}

HeldInterrupts::HeldInterrupts() {
    pending = 0;
    struct sigaction action {};
    action.sa_handler = note_interrupt;
    action.sa_flags = SA_RESTART;
    for (std::size_t index = 0; index < signals.size(); ++index) {
        sigaction(signals[index], nullptr, &previous_[index]);
        const bool under_nohup = signals[index] == SIGHUP && previous_[index].sa_handler == SIG_IGN;
        if (!under_nohup) sigaction(signals[index], &action, nullptr);
    }
}

HeldInterrupts::~HeldInterrupts() {
    for (std::size_t index = 0; index < signals.size(); ++index)
        sigaction(signals[index], &previous_[index], nullptr);
    alarm(0);
}

bool interrupt_is_pending() {
    return pending != 0;
}

void check_for_interrupts() {
    if (interrupt_is_pending()) throw std::runtime_error("interrupted; no file was written");
}

}
