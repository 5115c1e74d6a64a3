#pragma once

#include "pgcontend/lwlock/counters.hpp"
#include "pgcontend/platform/memory.hpp"
#include "pgcontend/platform/random.hpp"

#include <functional>
#include <span>

namespace pgcontend {

// A backend's number, by which each layer finds that backend's part of the segment.
using Slot = std::uint32_t;

enum class LWLockMode : std::uint8_t { exclusive, shared, until_free };

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A backend's place in a SlotList. Slots are stored plus one, so that zero is the end.
struct SlotLink {
    Shared<std::uint32_t> next;
    Shared<std::uint32_t> previous;
};

// This layer's part of a backend's slot.
struct WaitSlot {
    enum class Status : std::uint8_t { not_waiting, waiting, wake_pending };

    // Two channels, so that neither kind of wait consumes the other's wake-up.
    Channel semaphore; // For lightweight locks.
    Channel latch;     // For everything else.

    // Under the wait list lock of the LWLock that is awaited.
    SlotLink lwlock_link;
    Shared<LWLockMode> mode;
    Atomic<Status> status;

    // Under the spinlock of the condition variable that is awaited.
    SlotLink condition_link;
    Shared<bool> awaits_condition;

    Atomic<std::uint8_t> interrupted;

    alignas(cache_line_bytes) WaitEvent event; // Written by the owner, read for monitoring.

    void open();
    // Ends the current and every later wait that can be cancelled.
    void interrupt();
};

class LWLockProtocol;
class LWLockProfiler;

// What one backend needs in order to wait, and to wake others.
class Waiter {
public:
    // With no protocol, LWLocks are PostgreSQL's.
    Waiter(std::span<WaitSlot> slots, Slot slot, WaitCounters& counters, std::uint64_t seed,
           LWLockProtocol* protocol = nullptr, LWLockProfiler* profiler = nullptr)
        : slots_(slots), slot_(slot), has_hooks_(protocol != nullptr || profiler != nullptr),
          counters_(counters), protocol_(protocol), profiler_(profiler), random_(seed, slot) {}

    Slot slot() const { return slot_; }
    std::span<WaitSlot> slots() const { return slots_; }
    WaitSlot& own() const { return slots_[slot_]; }
    Random& random() { return random_; }
    LWLockProtocol* protocol() const { return protocol_; }
    LWLockProfiler* profiler() const { return profiler_; }
    // Whether it has either, so that an LWLock's usual path tests only this.
    bool has_hooks() const { return has_hooks_; }

    // The process latch. A wait may end for no reason, so callers test their condition in a loop.
    void wait(Instant deadline = never) const { park(own().latch, deadline); }
    void wake(Slot other) const { unpark(slots_[other].latch); }
    // False if an interrupt came first.
    bool wait_until(Instant time) const;

    bool is_interrupted() const { return own().interrupted.peek() != 0; }

    // If set, it is called as each wait event begins and ends.
    std::function<void(WaitEvent, bool is_waiting)> on_wait;

private:
    friend class SpinDelay;
    friend class TimedWait;

    std::span<WaitSlot> slots_;
    Slot slot_;
    bool has_hooks_;
    WaitCounters& counters_;
    LWLockProtocol* protocol_;
    LWLockProfiler* profiler_;
    Random random_;
    unsigned spins_per_delay_ = 1000; // Where a server with several cores soon settles.
    Duration time_waited_{};          // Over all events.
};

// Shows and counts a wait event while it exists. Time in a nested wait counts only for that one.
class TimedWait {
public:
    TimedWait(Waiter& waiter, WaitEvent event);
    ~TimedWait();
    TimedWait(const TimedWait&) = delete;
    TimedWait& operator=(const TimedWait&) = delete;

    Instant start() const { return start_; }

private:
    Waiter& waiter_;
    WaitEvent event_;
    WaitEvent outer_event_;
    Instant start_;
    Duration waited_before_;
};

}
