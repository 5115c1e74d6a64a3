#pragma once

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/buffer/buffer_manager.hpp"
#include "pgcontend/lock/lock_manager.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The private side of one backend's slot: its own view of each manager, and its transaction.
// Whoever drives a backend, be it by steps or by SQL, begins and ends transactions here.
class Session {
public:
    Session(Cluster& cluster, Slot slot)
        : counters(cluster.slot(slot).kernel),
          waiter(cluster.wait_slots(), slot, counters.waits, cluster.settings().seed),
          locks(cluster.locks(), waiter, cluster.settings(), counters.locks),
          buffers(cluster.buffers(), waiter, cluster.settings(), counters.buffers),
          cluster_(cluster) {}

    LockResult begin();
    // Drops its pins and locks, and returns what locks it had.
    HeldLocks end(Ending ending);
    // Assigned when it is first asked for.
    std::uint32_t transaction_id();

    // A pin that is kept lasts until it is dropped, latest first, or the transaction ends.
    void keep_pin(BufferId buffer) { held_pins_.push_back(buffer); }
    void drop_pins(std::size_t count);

    KernelCounters& counters;
    Waiter waiter;
    LockManager locks;
    BufferManager buffers;

private:
    Cluster& cluster_;
    std::uint32_t transaction_id_ = 0;
    std::vector<BufferId> held_pins_;
};

}
