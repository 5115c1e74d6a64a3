#pragma once

#include "pgcontend/buffer/page.hpp"
#include "pgcontend/config/design.hpp"
#include "pgcontend/lwlock/waiter.hpp"
#include "pgcontend/shmem/layout.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The order in which the clock sweep visits buffers.
class ClockHand {
public:
    virtual ~ClockHand() = default;

    // A copy for one backend, with that backend's private state.
    virtual std::unique_ptr<ClockHand> attach(Slot owner) const = 0;

    // Before each search for a victim.
    virtual void begin_search() {}
    // ClockSweepTick. A backend that is alone must reach every buffer once in each lap of a search.
    virtual BufferId tick() = 0;
};

struct ClockSweepDesign {
    static constexpr Family family = families::clock_sweep;

    std::unique_ptr<ClockHand> (*make)(Layout&, const Settings&);
};

}
