#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<PinTracker> make_pin_tracker(const Settings& settings, BufferCounters& counters) {
    switch (settings.pin_tracking) {
    case PinTracking::dense:
        return make_dense_pins(settings, counters);
    case PinTracking::lru:
        return make_lru_pins(settings, counters);
    case PinTracking::spill_all:
        return make_spill_all_pins(settings, counters);
    case PinTracking::hash_only:
        return make_hash_only_pins(settings, counters);
    case PinTracking::none:
        return make_none_pins(settings, counters);
    case PinTracking::array_hash:
        break;
    }
    return make_array_hash_pins(settings, counters);
}

}
