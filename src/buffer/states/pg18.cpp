// PostgreSQL 9.6 to 18. The header lock freezes the whole word, so a plain store releases it, and
// an unpin must wait for it in a compare-and-swap loop. The content lock is an LWLock on the same
// cache line. A hit thus updates the line four times.

#include "pgcontend/buffer/state_protocol.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

constexpr WaitEvent content_event = "LWLock:BufferContent"_wait;

class SeparateContentLock final : public StateProtocol {
public:
    // Like LockBufHdr, this writes the word on every turn.
    BufferState lock_header(BufferDescriptor& descriptor, Waiter& waiter) const override {
        for (SpinDelay delay(waiter);; delay()) {
            const BufferState seen =
                descriptor.state.fetch_or(BufferState(BufferState::locked), acquiring);
            if (!seen.has(BufferState::locked)) return seen;
        }
    }
    void unlock_header(BufferDescriptor& descriptor, BufferState next) const override {
        descriptor.state.store(next.without(BufferState::locked), releasing);
    }

    void unpin(BufferDescriptor& descriptor, Waiter& waiter) const override {
        descriptor.update(waiter, [](BufferState state) { return state.unpinned(); });
    }

    bool try_lock_content(BufferDescriptor& descriptor, Waiter& waiter, LWLockMode mode,
                          CallSite site) const override {
        return descriptor.content.try_acquire(waiter, mode, content_event, site);
    }
    void lock_content(BufferDescriptor& descriptor, Waiter& waiter, LWLockMode mode,
                      CallSite site) const override {
        descriptor.content.acquire(waiter, mode, content_event, site);
    }
    void unlock_content(BufferDescriptor& descriptor, Waiter& waiter,
                        LWLockMode mode) const override {
        descriptor.content.release(waiter, mode);
    }
    void unlock_and_unpin(BufferDescriptor& descriptor, Waiter& waiter) const override {
        unlock_content(descriptor, waiter, LWLockMode::shared);
        unpin(descriptor, waiter);
    }

    BufferState visit(BufferDescriptor& descriptor, Waiter& waiter, bool may_age) const override {
        const BufferState state = lock_header(descriptor, waiter);
        unlock_header(descriptor, visited(state, may_age));
        return state;
    }
};

const Declared<BufferStateDesign> design{
    {.name = "pg18", .help = "a state word beside an LWLock for the contents", .position = 1},
    {.make = construct<SeparateContentLock>}};

}

}
