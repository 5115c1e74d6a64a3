#pragma once

#include "pgcontend/buffer/counters.hpp"
#include "pgcontend/buffer/page.hpp"
#include "pgcontend/config/design.hpp"
#include "pgcontend/platform/platform.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A pin-tracking design: how a backend counts its own pins on each buffer, so that only the first
// and the last touch shared memory. Nothing may allocate in steady state.
class PinTracker {
public:
    virtual ~PinTracker() = default;

    // True if the descriptor must count this pin.
    virtual bool add(BufferId buffer) = 0;
    // True if the descriptor counted this pin.
    virtual bool remove(BufferId buffer) = 0;

    // The leak check of an assertion build: a search of the whole structure.
    virtual bool has_any() const = 0;

    // The private memory allocated for counts.
    virtual std::size_t bytes() const = 0;
};

struct PinTrackingDesign {
    static constexpr Family family = families::pin_tracking;

    std::unique_ptr<PinTracker> (*make)(const Settings&, BufferCounters&);
};

}
