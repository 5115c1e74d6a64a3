#include "pgcontend/buffer/buffer_manager.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

BufferManager::BufferManager(BufferPool& pool, Waiter& waiter, const Settings& settings,
                             BufferCounters& counters)
    : access_(pool, waiter, settings, counters), replacement_(make_replacement(settings, access_)),
      searches_for_leaks_(settings.leak_check) {}

PinResult BufferManager::pin(const PageTag& tag) {
    charge(Work::routine);
    charge(Work::hash);
    const HashedPage page(tag);
    std::optional<BufferAccess::Pinned> pinned = access_.look_up(page);
    if (!pinned) pinned = replacement_->allocate(page);
    if (!pinned) return {PinResult::Status::no_unpinned_buffers};

    if (pinned->is_valid) {
        ++access_.counters.hits;
    } else if (!access_.io.read(pinned->buffer)) {
        unpin(pinned->buffer);
        return {PinResult::Status::read_failed};
    }
    return {PinResult::Status::pinned, pinned->buffer};
}

void BufferManager::read(BufferId buffer, const PageTag& tag) {
    const LatchGuard content(access_.pool.descriptors[buffer].content, access_.waiter,
                             LatchMode::shared, WaitEvent::buffer_content);
    verify(buffer, tag);
}

void BufferManager::change(BufferId buffer, const PageTag& tag) {
    BufferDescriptor& descriptor = access_.pool.descriptors[buffer];
    const LatchGuard content(descriptor.content, access_.waiter, LatchMode::exclusive,
                             WaitEvent::buffer_content);
    verify(buffer, tag);
    access_.pool.pages[buffer].edit().change();
    descriptor.update(access_.waiter,
                      [](BufferState state) { return state.with(BufferState::dirty); });
}

void BufferManager::verify(BufferId buffer, const PageTag& tag) const {
    charge(Work::routine);
    ensure(access_.pool.pages[buffer].get().is(tag), "a buffer holds the wrong page");
}

void BufferManager::check_for_leaks() const {
    ensure(access_.pins.held() == 0 && !(searches_for_leaks_ && access_.pins.tracker().has_any()),
           "a buffer is still pinned at the end of a transaction");
}

}
