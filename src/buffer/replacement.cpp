#include "pgcontend/buffer/replacement.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

BufferAccess::Victim BufferAccess::pin_victim() {
    while (const std::optional<ClockSweep::Candidate> candidate =
               pool.clock.choose(waiter, *hand)) {
        const auto [buffer, state] = *candidate;
        pins.adopt(buffer);
        const PageIo::Write write =
            state.has(BufferState::dirty) ? io.try_write(buffer) : PageIo::Write::clean;
        if (write != PageIo::Write::clean) {
            pins.unpin(buffer);
            if (write == PageIo::Write::failed) return {.failure = Claim{Claim::write_failed}};
            continue;
        }
        if (!state.has(BufferState::tagged)) return {buffer};
        charge(Work::hash);
        return {buffer, HashedPage(pool.descriptors[buffer].tag.get())};
    }
    return {.failure = Claim{Claim::no_unpinned_buffers}};
}

// GetVictimBuffer.
BufferAccess::Victim BufferAccess::evict_for(const HashedPage& successor) {
    for (;;) {
        const Victim victim = pin_victim();
        if (!victim.page) return victim;
        {
            const LWLockGuard partition =
                pool.mapping.hold(waiter, *victim.page, LWLockMode::exclusive);
            if (Element* const entry = try_evict(victim)) {
                pool.mapping.free(waiter, *entry, successor);
                return victim;
            }
        }
        pins.unpin(victim.buffer);
    }
}

// InvalidateVictimBuffer.
Element* BufferAccess::try_evict(const Victim& victim) {
    const BufferState state = pool.lock_header(victim.buffer, waiter);
    if (!is_still_a_victim(state)) {
        pool.unlock_header(victim.buffer, state);
        return nullptr;
    }
    pool.unlock_header(victim.buffer, state.emptied());
    ++counters.evictions;
    return &pool.mapping.detach(*victim.page);
}

Claim BufferAccess::install(const Victim& victim, const HashedPage& page, Element* detached) {
    const auto existing = pool.mapping.insert(waiter, page, victim.buffer, detached);
    if (!existing) return assign(victim.buffer, page.tag);
    counters.wasted_evictions += victim.page ? 1 : 0;
    pins.unpin(victim.buffer);
    pool.clock.free(waiter, victim.buffer);
    return pins.pin(*existing);
}

Claim BufferAccess::assign(BufferId victim, const PageTag& tag) {
    const BufferState state = pool.lock_header(victim, waiter);
    pool.descriptors[victim].tag.set(tag);
    pool.unlock_header(victim, state.with(BufferState::tagged).used());
    return {Claim::unread, victim};
}

}
