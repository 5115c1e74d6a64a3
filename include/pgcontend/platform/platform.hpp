// The seam: the kernel's only way to time, to waiting and to the operating system. memory.hpp has
// its way to shared memory. Whatever uses either opens the namespace PGCONTEND_PLATFORM, so that
// the two builds can be linked into one program.
#pragma once

#include "pgcontend/platform/scheduler.hpp"

#ifdef PGCONTEND_SIMULATED
#define PGCONTEND_PLATFORM simulated
#else
#define PGCONTEND_PLATFORM native
#endif

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Every turn of a spin loop calls this.
void pause();
void sleep(Duration time);
Instant now();

// Call once, before the channel's first use.
void open_channel(Channel& channel);
// Consumes one unpark, or returns false at the deadline.
bool park(Channel& channel, Instant deadline = never);
void unpark(Channel& channel);

// Keeps the processor busy for as long as `time` takes when nothing else runs.
void compute(Duration time);
// Measures the processor for compute(). Call before forking, so that all backends agree.
void calibrate_compute();

// Puts memory behind part of the segment's tail, and leaves its contents alone. False if there is
// none to be had, in which case touching it might raise SIGBUS.
bool commit_memory(std::byte* first, std::size_t bytes);

[[noreturn]] void broken_invariant(std::string_view what);

#ifdef PGCONTEND_SIMULATED
inline void touch(const void* address, std::size_t bytes, Access access,
                  std::memory_order order = std::memory_order_relaxed) {
    Scheduler::current().access(address, bytes, access, order);
}
inline void fence(std::memory_order order) {
    Scheduler::current().fence(order);
}
inline void charge(Work work, std::size_t count = 1) {
    Scheduler::current().charge(work, count);
}
// Cache lines used at random within private memory that may be too large for the cache.
inline void touch_private(std::size_t working_set_bytes, std::size_t lines) {
    Scheduler::current().touch_private(working_set_bytes, lines);
}
inline void system_call(SystemCall call, std::uint64_t count = 1) {
    if (count > 0) Scheduler::current().system_call(call, count);
}
inline void await_client() {
    Scheduler::current().await_client();
}
inline void lose_race(const void* address) {
    Scheduler::current().lose_race(address);
}
inline void mark_reached(std::string_view path) {
    Scheduler::current().mark_reached(path);
}
inline bool is_injected(Fault fault) {
    return Scheduler::current().injects(fault);
}
#else
inline void touch(const void*, std::size_t, Access, std::memory_order = {}) {}
inline void fence(std::memory_order order) {
    std::atomic_thread_fence(order);
}
inline void charge(Work, std::size_t = 1) {}
inline void touch_private(std::size_t, std::size_t) {}
// Marks the round trip between transactions, in which a real backend gives up its CPU.
inline void await_client() {}
// Marks a compare-and-swap that found another value than it expected.
inline void lose_race(const void*) {}
// Marks one of a design's RarePaths, for the explorer.
inline void mark_reached(std::string_view) {}
inline bool is_injected(Fault) {
    return false;
}
#endif

// An assertion that every build keeps.
inline void ensure(bool holds, std::string_view broken) {
    if (!holds) [[unlikely]]
        broken_invariant(broken);
}

}
