#include "pgcontend/buffer/descriptor.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Like LockBufHdr, this writes the word on every turn.
BufferState BufferDescriptor::spin_for_header(Waiter& waiter) {
    for (SpinDelay delay(waiter);;) {
        delay();
        const BufferState seen = state.fetch_or(BufferState(BufferState::locked), acquiring);
        if (!seen.has(BufferState::locked)) return seen;
    }
}

BufferState BufferDescriptor::await_header(Waiter& waiter) const {
    for (SpinDelay delay(waiter);; delay()) {
        const BufferState seen = state.load(relaxed);
        if (!seen.has(BufferState::locked)) return seen;
    }
}

}
