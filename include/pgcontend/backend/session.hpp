#pragma once

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/buffer/buffer_manager.hpp"
#include "pgcontend/lock/lock_manager.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The private side of one backend's slot: its own view of each manager.
struct Session {
    Session(Cluster& cluster, Slot slot)
        : counters(cluster.slot(slot).kernel),
          waiter(cluster.wait_slots(), slot, counters.waits, cluster.settings().seed),
          locks(cluster.locks(), waiter, cluster.settings(), counters.locks),
          buffers(cluster.buffers(), waiter, cluster.settings(), counters.buffers) {}

    KernelCounters& counters;
    Waiter waiter;
    LockManager locks;
    BufferManager buffers;
};

}
