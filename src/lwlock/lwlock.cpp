// What an LWLock does when it is refused, or when a design or a profile has a say.
#include "pgcontend/lwlock/lwlock.hpp"

#include "pgcontend/lwlock/profiler.hpp"
#include "pgcontend/lwlock/protocol.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class WholeWord final : public LockWord {
public:
    WholeWord(LWLock& lock, Waiter& waiter) : lock_(lock), waiter_(waiter) {}

    bool try_acquire(LWLockMode mode) override {
        LWLockProtocol* const protocol = waiter_.protocol();
        return protocol != nullptr ? protocol->try_acquire(lock_, waiter_, mode)
                                   : lock_.attempt(mode);
    }
    bool insist(LWLockMode mode) override {
        return waiter_.protocol() != nullptr && waiter_.protocol()->insist(lock_, waiter_, mode);
    }

    LWLockState load(std::memory_order order) const override { return lock_.state().load(order); }
    LWLockState fetch_or(LWLockState flags, std::memory_order order) override {
        return lock_.state().fetch_or(flags, order);
    }
    void fetch_clear(LWLockState flags, std::memory_order order) override {
        lock_.state().fetch_clear(flags, order);
    }
    bool compare_exchange(LWLockState& seen, LWLockState next, std::memory_order order) override {
        return lock_.state().compare_exchange(seen, next, order);
    }

private:
    LWLock& lock_;
    Waiter& waiter_;
};

}

bool LWLock::try_with_hooks(Waiter& waiter, LWLockMode mode, WaitEvent event, CallSite site) {
    if (!WholeWord(*this, waiter).try_acquire(mode)) return false;
    if (waiter.profiler() != nullptr) waiter.profiler()->begin_hold(this, event, site);
    return true;
}

WaitCount LWLock::acquire_contended(Waiter& waiter, LWLockMode mode, WaitEvent event,
                                    CallSite site) {
    WholeWord word(*this, waiter);
    const WaitCount slept = WaitQueue(word, waiters_, waiter).acquire(mode, event);
    if (waiter.profiler() != nullptr) waiter.profiler()->begin_hold(this, event, site, slept);
    return slept;
}

bool LWLock::acquire_or_wait(Waiter& waiter, LWLockMode mode, WaitEvent event, CallSite site) {
    if (try_acquire(waiter, mode, event, site)) return true;
    WholeWord word(*this, waiter);
    LWLockProfiler* const profiler = waiter.profiler();
    const Instant start = profiler != nullptr ? now() : Instant{};
    const bool has_it = WaitQueue(word, waiters_, waiter).acquire_or_wait(mode, event);
    if (profiler != nullptr && has_it) profiler->begin_hold(this, event, site);
    if (profiler != nullptr && !has_it) profiler->count_waits(event, site, {1, now() - start});
    return has_it;
}

void LWLock::wait_until_free(Waiter& waiter, WaitEvent event) {
    WholeWord word(*this, waiter);
    WaitQueue(word, waiters_, waiter).wait_until_free(event);
}

void LWLock::end_hold(Waiter& waiter) const {
    if (waiter.profiler() != nullptr) waiter.profiler()->end_hold(this, state_.peek());
}

void LWLock::wake_waiters(Waiter& waiter) {
    WholeWord word(*this, waiter);
    WaitQueue(word, waiters_, waiter).wake_waiters();
}

}
