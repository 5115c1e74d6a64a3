#include "pgcontend/buffer/descriptor.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

BufferState BufferDescriptor::await_header(Waiter& waiter) const {
    for (SpinDelay delay(waiter);; delay()) {
        const BufferState seen = state.load(relaxed);
        if (!seen.has(BufferState::locked)) return seen;
    }
}

}
