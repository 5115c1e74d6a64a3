#pragma once

#include "pgcontend/buffer/descriptor.hpp"
#include "pgcontend/config/design.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// How a descriptor's header and content are locked, and how its pins go. A pin is always taken by
// BufferDescriptor::update. One object serves all backends.
class StateProtocol {
public:
    virtual ~StateProtocol() = default;

    virtual BufferState lock_header(BufferDescriptor&, Waiter&) const = 0;
    // Stores the flags and the usage count of `next`, whose pins must be those that were found.
    virtual void unlock_header(BufferDescriptor&, BufferState next) const = 0;

    virtual void unpin(BufferDescriptor&, Waiter&) const = 0;

    virtual bool try_lock_content(BufferDescriptor&, Waiter&, LWLockMode, CallSite) const = 0;
    virtual void lock_content(BufferDescriptor&, Waiter&, LWLockMode, CallSite) const = 0;
    virtual void unlock_content(BufferDescriptor&, Waiter&, LWLockMode) const = 0;
    // UnlockReleaseBuffer, for a sharer.
    virtual void unlock_and_unpin(BufferDescriptor&, Waiter&) const = 0;

    // The clock hand's visit. It applies visited(), and returns the state from before.
    virtual BufferState visit(BufferDescriptor&, Waiter&, bool may_age) const = 0;

    // A victim is pinned, without counting a use. Any other buffer that is unpinned may be aged.
    static BufferState visited(BufferState state, bool may_age) {
        if (state.is_victim()) return state.pinned();
        return may_age && state.pins() == 0 && state.usage() > 0 ? state.aged() : state;
    }
};

struct BufferStateDesign {
    static constexpr Family family = families::buffer_state;

    std::unique_ptr<StateProtocol> (*make)();
    // Whether unused and wasted buffers wait on a list, or for the clock hand like any other.
    bool has_freelist = true;
};

class [[nodiscard]] ContentGuard {
public:
    // Takes over a lock that is already held.
    ContentGuard(const StateProtocol& protocol, BufferDescriptor& descriptor, Waiter& waiter,
                 LWLockMode mode)
        : protocol_(protocol), descriptor_(descriptor), waiter_(waiter), mode_(mode) {}
    ~ContentGuard() { protocol_.unlock_content(descriptor_, waiter_, mode_); }
    ContentGuard(const ContentGuard&) = delete;
    ContentGuard& operator=(const ContentGuard&) = delete;

private:
    const StateProtocol& protocol_;
    BufferDescriptor& descriptor_;
    Waiter& waiter_;
    LWLockMode mode_;
};

}
