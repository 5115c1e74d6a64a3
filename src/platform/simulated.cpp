#include "pgcontend/platform/platform.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace pgcontend::inline simulated {

void pause() {
    Scheduler::current().pause();
}

void sleep(Duration time) {
    Scheduler::current().sleep(time);
}

Instant now() {
    return Scheduler::current().now();
}

void open_channel(Channel&) {}

bool park(Channel& channel, Instant deadline) {
    return Scheduler::current().park(channel, deadline);
}

void unpark(Channel& channel) {
    Scheduler::current().unpark(channel);
}

void compute(Duration time) {
    Scheduler::current().compute(time);
}

void calibrate_compute() {}

bool commit_memory(std::byte*, std::size_t bytes) {
    constexpr std::size_t host_page_bytes = 4096;
    charge(Work::routine, bytes / host_page_bytes);
    return true;
}

void broken_invariant(std::string_view what) {
    Scheduler::current().on_broken_invariant(what);
    fmt::print(stderr, "pgcontend: broken invariant: {}\n", what);
    std::abort();
}

}
