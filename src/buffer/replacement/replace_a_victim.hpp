#pragma once

#include "pgcontend/buffer/replacement.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Offers pinned victims to `try_replace`, which returns nothing for one that has come into use.
template <class TryReplace>
Claim replace_a_victim(BufferAccess& access, TryReplace try_replace) {
    for (;;) {
        const BufferAccess::Victim victim = access.pin_victim();
        if (victim.failure) return *victim.failure;
        if (const std::optional<Claim> claim = try_replace(victim)) return *claim;
        access.pins.unpin(victim.buffer);
    }
}

}
