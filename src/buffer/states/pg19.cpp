// PostgreSQL 19 (Andres Freund). The content lock is part of the state word, and holds and pins may
// go while another backend has the header lock. So one atomic subtraction unlocks and unpins, and a
// hit updates the line three times. The price is that the header lock is released by
// compare-and-swap. The clock sweep takes no header lock, and there is no freelist.
//
// PostgreSQL guards the content lock's queue with the header lock. Here it is another bit of the
// same word. The share-exclusive mode, for hint bits and for writing a page out, is left out.

#include "pgcontend/buffer/state_protocol.hpp"
#include "pgcontend/lwlock/profiler.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

constexpr std::string_view unpin_under_header = "unpins under another's header lock";

BufferState only(LWLockState lock) {
    return BufferState{}.with(lock);
}

WaitEvent event_of(LWLockMode mode) {
    return mode == LWLockMode::shared ? "Buffer:BufferShared"_wait : "Buffer:BufferExclusive"_wait;
}

class UpperHalf final : public LockWord {
public:
    explicit UpperHalf(BufferDescriptor& descriptor) : state_(descriptor.state) {}

    bool try_acquire(LWLockMode mode) override {
        for (BufferState seen = state_.load(relaxed);;) {
            const LWLockState lock = seen.content_lock();
            if (state_.compare_exchange(
                    seen, lock.admits(mode) ? seen.with(lock.acquired(mode)) : seen, acquiring))
                return lock.admits(mode);
        }
    }

    LWLockState load(std::memory_order order) const override {
        return state_.load(order).content_lock();
    }
    LWLockState fetch_or(LWLockState flags, std::memory_order order) override {
        return state_.fetch_or(only(flags), order).content_lock();
    }
    void fetch_clear(LWLockState flags, std::memory_order order) override {
        state_.fetch_clear(only(flags), order);
    }
    bool compare_exchange(LWLockState& seen, LWLockState next, std::memory_order order) override {
        BufferState whole = state_.load(relaxed).with(seen);
        const bool is_done = state_.compare_exchange(whole, whole.with(next), order);
        seen = whole.content_lock();
        return is_done;
    }

private:
    Atomic<BufferState>& state_;
};

class OneWord final : public StateProtocol {
public:
    BufferState lock_header(BufferDescriptor& descriptor, Waiter& waiter) const override {
        for (;; descriptor.await_header(waiter)) {
            const BufferState seen =
                descriptor.state.fetch_or(BufferState(BufferState::locked), acquiring);
            if (!seen.has(BufferState::locked)) return seen;
        }
    }
    void unlock_header(BufferDescriptor& descriptor, BufferState next) const override {
        next = next.without(BufferState::locked);
        BufferState seen = descriptor.state.load(relaxed);
        while (!descriptor.state.compare_exchange(seen, next.with_holders_of(seen), releasing)) {
        }
    }

    void unpin(BufferDescriptor& descriptor, Waiter&) const override {
        if (descriptor.state.fetch_sub(BufferState{}.pinned(), releasing).has(BufferState::locked))
            mark_reached(unpin_under_header);
    }

    bool try_lock_content(BufferDescriptor& descriptor, Waiter& waiter, LWLockMode mode,
                          CallSite site) const override {
        if (!UpperHalf(descriptor).try_acquire(mode)) return false;
        if (waiter.profiler() != nullptr)
            waiter.profiler()->begin_hold(&descriptor, event_of(mode), site);
        return true;
    }
    void lock_content(BufferDescriptor& descriptor, Waiter& waiter, LWLockMode mode,
                      CallSite site) const override {
        if (try_lock_content(descriptor, waiter, mode, site)) [[likely]]
            return;
        UpperHalf word(descriptor);
        const WaitCount slept =
            WaitQueue(word, descriptor.content_waiters, waiter).acquire(mode, event_of(mode));
        if (waiter.profiler() != nullptr)
            waiter.profiler()->begin_hold(&descriptor, event_of(mode), site, slept);
    }
    void unlock_content(BufferDescriptor& descriptor, Waiter& waiter,
                        LWLockMode mode) const override {
        leave(descriptor, waiter, mode, {});
    }
    void unlock_and_unpin(BufferDescriptor& descriptor, Waiter& waiter) const override {
        leave(descriptor, waiter, LWLockMode::shared, BufferState{}.pinned());
    }

    // A pinned buffer is passed without a write.
    BufferState visit(BufferDescriptor& descriptor, Waiter& waiter, bool may_age) const override {
        for (BufferState seen = descriptor.state.load(relaxed);;) {
            if (seen.pins() > 0) return seen;
            if (seen.has(BufferState::locked))
                seen = descriptor.await_header(waiter);
            else if (descriptor.state.compare_exchange(seen, visited(seen, may_age),
                                                       acquiring_releasing))
                return seen;
        }
    }

private:
    // Each waiter has a pin, so the buffer keeps its page even if this drops the last of ours.
    static void leave(BufferDescriptor& descriptor, Waiter& waiter, LWLockMode mode,
                      BufferState also) {
        if (waiter.profiler() != nullptr)
            waiter.profiler()->end_hold(&descriptor, descriptor.state.peek().content_lock());
        const BufferState before =
            descriptor.state.fetch_sub(also.with(LWLockState::hold(mode)), releasing);
        if (!before.content_lock().released(mode).must_wake()) [[likely]]
            return;
        UpperHalf word(descriptor);
        WaitQueue(word, descriptor.content_waiters, waiter).wake_waiters();
    }
};

const Declared<BufferStateDesign> design{{.name = "pg19",
                                          .help = "one word for both, and no freelist",
                                          .position = 2,
                                          .paths = {{unpin_under_header, 6000}}},
                                         {.make = construct<OneWord>, .has_freelist = false}};

}

}
