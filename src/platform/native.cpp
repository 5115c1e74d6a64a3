#include "pgcontend/platform/platform.hpp"

#include <boost/date_time/posix_time/posix_time_types.hpp>
#include <boost/interprocess/sync/interprocess_semaphore.hpp>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <new>
#include <thread>

namespace pgcontend::inline native {

namespace {

using Semaphore = boost::interprocess::interprocess_semaphore;
static_assert(sizeof(Semaphore) <= sizeof(Channel::semaphore));

Semaphore& semaphore_of(Channel& channel) {
    return *std::launder(reinterpret_cast<Semaphore*>(channel.semaphore.data()));
}

// The speed of compute()'s loop. It is the host's, so backends inherit it outside the segment.
double turns_per_ns = 0;

// compute() counts turns of a loop, not time: being preempted must not count as work done.
void burn(std::uint64_t turns) {
    std::uint64_t chain = turns;
    for (std::uint64_t turn = 0; turn < turns; ++turn) {
        chain *= chain;
        asm volatile("" : "+r"(chain));
    }
}

}

void pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
}

void sleep(Duration time) {
    std::this_thread::sleep_for(time);
}

Instant now() {
    return std::chrono::steady_clock::now();
}

void open_channel(Channel& channel) {
    new (channel.semaphore.data()) Semaphore(0);
}

// Backends handle no signals, so neither wait can be interrupted.
bool park(Channel& channel, Instant deadline) {
    if (deadline == never) {
        semaphore_of(channel).wait();
        return true;
    }
    // Boost waits by the wall clock, which may be set while we sleep.
    for (Duration left = deadline - now(); left > Duration::zero(); left = deadline - now()) {
        const boost::posix_time::microseconds timeout(
            std::chrono::ceil<std::chrono::microseconds>(left).count());
        if (semaphore_of(channel).timed_wait(boost::posix_time::microsec_clock::universal_time() +
                                             timeout))
            return true;
    }
    return false;
}

void unpark(Channel& channel) {
    semaphore_of(channel).post();
}

void compute(Duration time) {
    if (turns_per_ns == 0) [[unlikely]]
        calibrate_compute();
    burn(static_cast<std::uint64_t>(static_cast<double>(time.count()) * turns_per_ns));
}

void calibrate_compute() {
    // Short trials, so that most escape interruption.
    constexpr std::uint64_t turns = 50'000;
    std::array<Duration, 41> trials{};
    for (Duration& trial : trials) {
        const Instant start = now();
        burn(turns);
        trial = now() - start;
    }
    std::ranges::sort(trials);
    turns_per_ns = turns / static_cast<double>(trials[trials.size() / 2].count());
}

// MADV_POPULATE_WRITE (Linux 5.14) returns an error where a write would raise SIGBUS.
bool commit_memory(std::byte* first, std::size_t bytes) {
    const std::size_t into_page =
        reinterpret_cast<std::uintptr_t>(first) % static_cast<std::size_t>(getpagesize());
    while (madvise(first - into_page, bytes + into_page, MADV_POPULATE_WRITE) != 0)
        if (errno != EINTR) return false;
    return true;
}

void broken_invariant(std::string_view what) {
    fmt::print(stderr, "pgcontend: broken invariant: {}\n", what);
    std::abort();
}

}
