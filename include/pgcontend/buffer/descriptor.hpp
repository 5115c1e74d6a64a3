#pragma once

#include "pgcontend/buffer/buffer_state.hpp"
#include "pgcontend/buffer/page.hpp"
#include "pgcontend/lwlock/lwlock.hpp"
#include "pgcontend/lwlock/spinlock.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

struct alignas(cache_line_bytes) BufferDescriptor {
    // Changes only under the header lock, by the one backend with a pin; so a pin suffices to read.
    Shared<PageTag> tag;
    Atomic<BufferState> state;
    Shared<std::uint32_t> free_link; // See ClockSweep.
    LWLock content;
    Atomic<std::uint32_t> version; // Of the contents, for optimistic readers.

    BufferState lock_header(Waiter& waiter) {
        const BufferState seen = state.fetch_or(BufferState(BufferState::locked), acquiring);
        return seen.has(BufferState::locked) ? spin_for_header(waiter) : seen;
    }
    void unlock_header(BufferState next) {
        state.store(next.without(BufferState::locked), releasing);
    }

    // Applies `change` without the header lock, though not while another has it. Returns the
    // state from before.
    template <class Change>
    BufferState update(Waiter& waiter, Change change) {
        BufferState seen = state.load(relaxed);
        do {
            if (seen.has(BufferState::locked)) [[unlikely]]
                seen = await_header(waiter);
        } while (!state.compare_exchange(seen, change(seen), acquiring_releasing));
        return seen;
    }

private:
    BufferState spin_for_header(Waiter& waiter);
    BufferState await_header(Waiter& waiter) const;
};
static_assert(sizeof(BufferDescriptor) == 64);

}
