#include "pgcontend/buffer/buffer_manager.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

BufferManager::BufferManager(BufferPool& pool, Waiter& waiter, const Settings& settings,
                             BufferCounters& counters)
    : access_(pool, waiter, settings, counters), searches_for_leaks_(settings.leak_check) {
    if (settings.buffer_lookup == BufferLookup::optimistic) optimistic_.emplace(access_);
}

PinResult BufferManager::pin(const PageTag& tag) {
    charge(Work::routine);
    charge(Work::hash);
    const HashedPage page(tag);
    if (const auto buffer = optimistic_ ? optimistic_->try_pin(page) : std::nullopt) {
        ++access_.counters.hits;
        return {PinResult::Status::pinned, *buffer};
    }
    const Claim claim = access_.look_up(page);
    if (claim.status != Claim::valid) [[unlikely]]
        return pin_slowly(page, claim);
    ++access_.counters.hits;
    return {PinResult::Status::pinned, claim.buffer};
}

PinResult BufferManager::pin_slowly(const HashedPage& page, Claim claim) {
    for (;;) {
        switch (claim.status) {
        case Claim::absent:
            claim = access_.pool.replacement->allocate(access_, page);
            break;
        case Claim::reserved:
            access_.pool.replacement->await_placeholder(access_, page);
            claim = access_.look_up(page);
            break;
        case Claim::valid:
            ++access_.counters.hits;
            return {PinResult::Status::pinned, claim.buffer};
        case Claim::unread:
            if (access_.io.read(claim.buffer)) return {PinResult::Status::pinned, claim.buffer};
            unpin(claim.buffer);
            return {PinResult::Status::read_failed};
        case Claim::no_unpinned_buffers:
            return {PinResult::Status::no_unpinned_buffers};
        case Claim::write_failed:
            return {PinResult::Status::write_failed};
        case Claim::too_many_pins:
            return {PinResult::Status::too_many_pins};
        }
    }
}

void BufferManager::read(BufferId buffer, const PageTag& tag) {
    if (const auto copy = optimistic_ ? optimistic_->try_copy(buffer) : std::nullopt)
        return verify(*copy, tag);
    const ContentGuard content = lock_content(buffer, LWLockMode::shared);
    verify(access_.pool.pages[buffer].get(), tag);
}

void BufferManager::read_and_unpin(BufferId buffer, const PageTag& tag) {
    if (optimistic_) {
        read(buffer, tag);
        return unpin(buffer);
    }
    access_.pool.protocol->lock_content(access_.pool.descriptors[buffer], access_.waiter,
                                        LWLockMode::shared, CallSite::current());
    verify(access_.pool.pages[buffer].get(), tag);
    access_.pins.unlock_and_unpin(buffer);
}

void BufferManager::change(BufferId buffer, const PageTag& tag) {
    const ContentGuard content = lock_content(buffer);
    change_locked(buffer, tag);
}

ContentGuard BufferManager::lock_content(BufferId buffer, LWLockMode mode, CallSite site) {
    BufferDescriptor& descriptor = access_.pool.descriptors[buffer];
    access_.pool.protocol->lock_content(descriptor, access_.waiter, mode, site);
    return {*access_.pool.protocol, descriptor, access_.waiter, mode};
}

void BufferManager::change_locked(BufferId buffer, const PageTag& tag) {
    BufferDescriptor& descriptor = access_.pool.descriptors[buffer];
    verify(access_.pool.pages[buffer].get(), tag);
    if (optimistic_)
        optimistic_->change(buffer);
    else
        access_.pool.pages[buffer].edit().change();
    descriptor.update(access_.waiter,
                      [](BufferState state) { return state.with(BufferState::dirty); });
}

void BufferManager::verify(const Page& page, const PageTag& tag) {
    charge(Work::routine);
    ensure(page.is(tag), "a buffer holds the wrong page");
}

void BufferManager::check_for_leaks() const {
    constexpr std::string_view leak = "a buffer is still pinned at the end of a transaction";
    const PinTracker& tracker = access_.pins.tracker();
    ensure(access_.pins.held() == 0 && !(optimistic_ && optimistic_->has_hot_pins()), leak);
    access_.counters.pin_bytes = tracker.bytes();
    if (!searches_for_leaks_) return;

    const Instant start = now();
    ensure(!tracker.has_any(), leak);
    access_.counters.leak_check_time += now() - start;
}

}
