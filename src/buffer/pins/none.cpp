// No private counts: the descriptor counts every pin. Tom Lane objected that a backend which pins
// the same buffer again and again then contends for its header each time.

#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class UntrackedPins final : public PinTracker {
public:
    bool add(BufferId) override { return true; }
    bool remove(BufferId) override { return true; }
    bool has_any() const override { return false; }
    std::size_t bytes() const override { return 0; }
};

}

std::unique_ptr<PinTracker> make_none_pins(const Settings&, BufferCounters&) {
    return std::make_unique<UntrackedPins>();
}

}
