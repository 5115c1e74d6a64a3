// One function for each design, defined in that design's file and chosen in designs.cpp.
#pragma once

#include "pgcontend/buffer/pin_tracker.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<PinTracker> make_array_hash_pins(const Settings&, BufferCounters&);
std::unique_ptr<PinTracker> make_dense_pins(const Settings&, BufferCounters&);
std::unique_ptr<PinTracker> make_lru_pins(const Settings&, BufferCounters&);
std::unique_ptr<PinTracker> make_spill_all_pins(const Settings&, BufferCounters&);
std::unique_ptr<PinTracker> make_hash_only_pins(const Settings&, BufferCounters&);
std::unique_ptr<PinTracker> make_none_pins(const Settings&, BufferCounters&);

}
