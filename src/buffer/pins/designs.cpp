#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<PinTracker> make_pin_tracker(const Settings& settings, BufferCounters& counters) {
    switch (settings.pin_tracking) {
    case PinTracking::array_hash:
        break;
    }
    return make_array_hash_pins(settings, counters);
}

}
