#pragma once

#include "pgcontend/buffer/buffer_pool.hpp"
#include "pgcontend/buffer/counters.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Moves pages between pinned buffers and a disk that is imagined: a page follows from its tag.
// Expects no mapping partition held. Of several backends that want the same I/O, one does it.
class PageIo {
public:
    PageIo(BufferPool& pool, Waiter& waiter, const Settings& settings, BufferCounters& counters);

    // False if the read fails. The buffer then keeps its tag, and the next backend tries again.
    bool read(BufferId buffer);

    enum class Write : std::uint8_t {
        clean,
        busy, // The page is being changed: to wait for that while choosing a victim could deadlock.
        failed, // The page stays dirty.
    };
    Write try_write(BufferId buffer);

private:
    struct SystemCall {
        WaitEvent event;
        Duration time;
        Fault fault;
        double failure_rate;
    };

    // False if it fails.
    bool perform(const SystemCall& call);
    template <class IsNeeded>
    bool start(BufferId buffer, IsNeeded is_needed);
    template <class Change>
    void finish(BufferId buffer, Change change);

    BufferPool& pool_;
    Waiter& waiter_;
    BufferCounters& counters_;
    SystemCall read_;
    SystemCall write_;
};

}
