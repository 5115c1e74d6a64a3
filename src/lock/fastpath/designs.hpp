// One function for each design, defined in that design's file and chosen in designs.cpp.
#pragma once

#include "pgcontend/lock/fastpath/slots.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<FastPathSlots> make_linear_slots(Layout&, const Settings&);
std::unique_ptr<FastPathSlots> make_grouped_slots(Layout&, const Settings&);
std::unique_ptr<FastPathSlots> make_hashed_slots(Layout&, const Settings&);
std::unique_ptr<FastPathSlots> make_shared_slots(Layout&, const Settings&);
std::unique_ptr<FastPathSlots> make_victim_slots(Layout&, const Settings&);

}
