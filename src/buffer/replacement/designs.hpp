// One function for each design, defined in that design's file and chosen in designs.cpp.
#pragma once

#include "pgcontend/buffer/replacement.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<Replacement> make_one_lock(const Settings&, BufferAccess&);
std::unique_ptr<Replacement> make_two_locks(const Settings&, BufferAccess&);
std::unique_ptr<Replacement> make_evict_lock(const Settings&, BufferAccess&);
std::unique_ptr<Replacement> make_placeholder(const Settings&, BufferAccess&);

}
