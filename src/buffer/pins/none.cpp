// No private counts: the descriptor counts every pin. Tom Lane objected that a backend which pins
// the same buffer again and again then contends for its header each time.

#include "pgcontend/buffer/pin_tracker.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class UntrackedPins final : public PinTracker {
public:
    bool add(BufferId) override { return true; }
    bool remove(BufferId) override { return true; }
    bool has_any() const override { return false; }
    std::size_t bytes() const override { return 0; }
};

void refuse_leak_check(const Settings& settings) {
    if (settings.leak_check)
        settings.refuse("leak_check",
                        "pin_tracking = " + settings.pin_tracking +
                            " keeps no counts to search; choose another, or remove this");
}

const Declared<PinTrackingDesign> design{
    {.name = "none", .help = "not at all", .position = 6, .check = refuse_leak_check},
    {.make = construct<UntrackedPins>}};

}

}
