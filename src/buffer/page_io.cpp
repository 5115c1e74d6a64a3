#include "pgcontend/buffer/page_io.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

PageIo::PageIo(BufferPool& pool, Waiter& waiter, const Settings& settings, BufferCounters& counters)
    : pool_(pool), waiter_(waiter),
      counters_(counters), read_{"IO:DataFileRead"_wait, settings.page_read_time, Fault::page_read,
                                 settings.read_failure_rate},
      write_{"IO:DataFileWrite"_wait, settings.page_write_time, Fault::page_write,
             settings.write_failure_rate} {}

// A copy to or from the operating system's cache keeps the processor busy, though PostgreSQL shows
// it as a wait.
bool PageIo::perform(const SystemCall& call) {
    if (call.time > Duration::zero()) {
        const TimedWait wait(waiter_, call.event);
        compute(call.time);
    }
    if (call.failure_rate > 0 && waiter_.random().chance(call.failure_rate)) return false;
    return !is_injected(call.fault);
}

// StartBufferIO: waits out any I/O in progress, then claims the next if one is still needed.
template <class IsNeeded>
bool PageIo::start(BufferId buffer, IsNeeded is_needed) {
    BufferState state = pool_.lock_header(buffer, waiter_);
    while (state.has(BufferState::io_in_progress)) {
        pool_.unlock_header(buffer, state);
        pool_.io_done[buffer].await(waiter_, "IPC:BufferIo"_wait, [&] {
            const BufferState current = pool_.lock_header(buffer, waiter_);
            pool_.unlock_header(buffer, current);
            return !current.has(BufferState::io_in_progress);
        });
        state = pool_.lock_header(buffer, waiter_);
    }
    const bool claimed = is_needed(state);
    pool_.unlock_header(buffer, claimed ? state.with(BufferState::io_in_progress) : state);
    return claimed;
}

template <class Change>
void PageIo::finish(BufferId buffer, Change change) {
    const BufferState state = pool_.lock_header(buffer, waiter_);
    pool_.unlock_header(buffer, change(state).without(BufferState::io_in_progress));
    pool_.io_done[buffer].broadcast(waiter_);
}

bool PageIo::read(BufferId buffer) {
    charge(Work::routine);
    if (!start(buffer, [](BufferState state) { return !state.has(BufferState::valid); })) {
        ++counters_.hits;
        return true;
    }
    ++counters_.reads;
    const bool failed = !perform(read_);
    if (!failed) pool_.pages[buffer].set(Page(pool_.descriptors[buffer].tag.get()));
    finish(buffer,
           [failed](BufferState state) { return failed ? state : state.with(BufferState::valid); });
    return !failed;
}

PageIo::Write PageIo::try_write(BufferId buffer) {
    charge(Work::routine);
    BufferDescriptor& descriptor = pool_.descriptors[buffer];
    if (!pool_.protocol->try_lock_content(descriptor, waiter_, LWLockMode::shared,
                                          CallSite::current()))
        return Write::busy;
    const ContentGuard content(*pool_.protocol, descriptor, waiter_, LWLockMode::shared);
    if (!start(buffer, [](BufferState state) { return state.has(BufferState::dirty); }))
        return Write::clean;
    ++counters_.writes;
    ensure(pool_.pages[buffer].get().is(descriptor.tag.get()), "a wrong page was written out");
    const bool failed = !perform(write_);
    finish(buffer, [failed](BufferState state) {
        return failed ? state : state.without(BufferState::dirty);
    });
    return failed ? Write::failed : Write::clean;
}

}
