#include "pgcontend/buffer/replacement.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::optional<BufferAccess::Victim> BufferAccess::pin_victim() {
    while (const std::optional<ClockSweep::Candidate> candidate = pool.clock.choose(waiter)) {
        const auto [buffer, state] = *candidate;
        pins.pin_candidate(*candidate);
        if (state.has(BufferState::dirty) && !io.try_write(buffer)) {
            pins.unpin(buffer);
            continue;
        }
        if (!state.has(BufferState::tagged)) return Victim{buffer, std::nullopt};
        charge(Work::hash);
        return Victim{buffer, HashedPage(pool.descriptors[buffer].tag.get())};
    }
    return std::nullopt;
}

// InvalidateVictimBuffer.
bool BufferAccess::try_evict(const HashedPage& page, BufferId victim) {
    BufferDescriptor& descriptor = pool.descriptors[victim];
    const BufferState state = descriptor.lock_header(waiter);
    if (state.pins() != 1 || state.has(BufferState::dirty)) {
        descriptor.unlock_header(state);
        return false;
    }
    descriptor.unlock_header(state.emptied());
    pool.mapping.erase(waiter, page);
    ++counters.evictions;
    return true;
}

void BufferAccess::assign(BufferId victim, const PageTag& tag) {
    BufferDescriptor& descriptor = pool.descriptors[victim];
    const BufferState state = descriptor.lock_header(waiter);
    descriptor.tag.set(tag);
    descriptor.unlock_header(state.with(BufferState::tagged).used());
}

}
