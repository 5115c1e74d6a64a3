#pragma once

#include "pgcontend/config/units.hpp"
#include "pgcontend/lwlock/wait_event.hpp"

namespace pgcontend {

// Wraps around, since pgcontend-stat may be adding up the contents of a damaged segment.
constexpr Duration wrapping_sum(Duration a, Duration b) {
    return Duration(static_cast<Duration::rep>(static_cast<std::uint64_t>(a.count()) +
                                               static_cast<std::uint64_t>(b.count())));
}

struct WaitCount {
    std::uint64_t count = 0;
    Duration time{};

    WaitCount& operator+=(const WaitCount& other) {
        count += other.count;
        time = wrapping_sum(time, other.time);
        return *this;
    }
};

// Indexed by WaitEvent.
using WaitCounters = std::array<WaitCount, wait_event_names.size()>;

// The traffic on one partition's lightweight lock.
struct PartitionCounters {
    std::uint64_t acquisitions = 0;
    WaitCount waits; // Acquisitions that slept.
};

// What a profile counts for one place in the source that takes an LWLock.
struct LWLockSite {
    std::array<char, 64> place{}; // "FILE:LINE", ended by a zero. Empty: the entry is unused.
    WaitEvent event = WaitEvent::none;
    WaitCount holds;
    WaitCount blocking_holds; // Those that had a queue behind them when they ended.
    WaitCount waits;          // Its own sleeps.
};

}
