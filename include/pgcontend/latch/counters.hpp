#pragma once

#include "pgcontend/config/units.hpp"
#include "pgcontend/latch/wait_event.hpp"

namespace pgcontend {

struct WaitCount {
    std::uint64_t count = 0;
    Duration time{};
};

// Indexed by WaitEvent.
using WaitCounters = std::array<WaitCount, wait_event_names.size()>;

// The traffic on one partition's lightweight lock.
struct PartitionCounters {
    std::uint64_t acquisitions = 0;
    WaitCount waits; // Acquisitions that slept.
};

}
