#pragma once

#include "pgcontend/buffer/buffer_state.hpp"
#include "pgcontend/buffer/page.hpp"
#include "pgcontend/lwlock/lwlock.hpp"
#include "pgcontend/lwlock/spinlock.hpp"
#include "pgcontend/shmem/region.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

struct alignas(cache_line_bytes) BufferDescriptor {
    // Changes only under the header lock, by the one backend with a pin; so a pin suffices to read.
    Shared<PageTag> tag;
    Shared<std::uint32_t> free_link; // See ClockSweep.
    Atomic<BufferState> state;
    LWLock content;
    WaitList content_waiters;      // In place of `content`, if the lock is part of `state`.
    Atomic<std::uint32_t> version; // Of the contents, for optimistic readers.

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

    // Only reads, until the header lock is free.
    BufferState await_header(Waiter& waiter) const;
};
static_assert(sizeof(BufferDescriptor) == 64);

inline constexpr auto descriptor_members = std::to_array<Member>({
    {offsetof(BufferDescriptor, tag), "tag"},
    {offsetof(BufferDescriptor, free_link), "freelist link"},
    {offsetof(BufferDescriptor, state), "state"},
    {offsetof(BufferDescriptor, content), "content lock"},
    {offsetof(BufferDescriptor, version), "version"},
});

}
