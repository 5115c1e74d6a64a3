#pragma once

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/buffer/buffer_manager.hpp"
#include "pgcontend/lock/lock_manager.hpp"
#include "pgcontend/lwlock/profiler.hpp"
#include "pgcontend/lwlock/protocol.hpp"
#include "pgcontend/xact/row_locker.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The private side of one backend's slot: its own view of each manager, and its transaction.
// Whoever drives a backend, be it by steps or by SQL, begins and ends transactions here.
class Session {
public:
    Session(Cluster& cluster, Slot slot);

    LockResult begin() { return locks.begin_transaction(); }
    // Commits or aborts, drops its pins and locks, and returns what locks it had.
    HeldLocks end(Ending ending);

    void savepoint();
    // These end the innermost savepoint.
    void release_savepoint();
    void rollback_to_savepoint();

    // A pin that is kept lasts until it is dropped, latest first, or the transaction ends.
    void keep_pin(BufferId buffer) { held_pins_.push_back(buffer); }
    void drop_pins(std::size_t count);

    KernelCounters& counters;
    std::unique_ptr<LWLockProtocol> lwlock_protocol; // These two may be null.
    std::unique_ptr<LWLockProfiler> profiler;
    Waiter waiter;
    LockManager locks;
    BufferManager buffers;
    TransactionState xact;
    RowLocker rows;

private:
    std::vector<std::size_t> row_marks_; // By savepoint.
    std::vector<BufferId> held_pins_;
};

}
