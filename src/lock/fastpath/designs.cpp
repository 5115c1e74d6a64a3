#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<FastPathSlots> make_fastpath_slots(Layout& layout, const Settings& settings) {
    switch (settings.fastpath) {
    case FastPathKind::none:
    case FastPathKind::lock_free:
        break;
    case FastPathKind::linear:
        return make_linear_slots(layout, settings);
    case FastPathKind::grouped:
        return make_grouped_slots(layout, settings);
    case FastPathKind::hashed:
        return make_hashed_slots(layout, settings);
    case FastPathKind::shared:
        return make_shared_slots(layout, settings);
    case FastPathKind::victim:
        return make_victim_slots(layout, settings);
    }
    return nullptr;
}

}
