#pragma once

#include "pgcontend/lock/lock_manager.hpp"
#include "pgcontend/xact/shared_xact.hpp"

#include <vector>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's transaction and its savepoints, as far as others can see them: ids, the snapshot
// and WAL. Session calls the parts of a commit in their order.
class TransactionState {
public:
    TransactionState(SharedXact& shared, LockManager& locks, Waiter& waiter,
                     const Settings& settings, XactCounters& counters);

    // AssignTransactionId: gives each level that lacks one an id, and locks it.
    LockResult assign_id();
    // These are zero until then. id() is the innermost savepoint's.
    Xid id() const { return levels_.back().is_locked ? levels_.back().id : 0; }
    Xid top_id() const { return levels_.front().id; }

    // XactLockTableWait, for one id. A released savepoint's lock is gone, though its stamps are
    // not, so a caller that meets the same id again waits for the top-level one.
    LockResult await(Xid id, bool nowait = false);
    bool is_in_progress(Xid top_id);

    // The reference is good until the next call.
    const MvccSnapshot& take_snapshot();
    void drop_snapshot();
    Xid xmin_of(Slot slot) const { return procs_.xmin_of(slot); }

    void log(std::uint32_t bytes) { last_record_ = wal_.insert(bytes); }
    Lsn last_record() const { return last_record_; }

    void savepoint() { levels_.emplace_back(); }
    // These end the innermost savepoint.
    void release_savepoint();
    void roll_back_savepoint();

    // RecordTransactionCommit or Abort, and then ProcArrayEndTransaction.
    void record(Ending ending);
    // Wakes those who wait for the transaction.
    void release_ids();

private:
    struct Level {
        Xid id = 0;
        std::uint32_t subxids_before = 0;
        bool is_locked = false; // A full lock table can leave an id without its lock.
    };

    void unlock(const Level& level);

    ProcArray& procs_;
    LockManager& locks_;
    Waiter& waiter_;
    XactCounters& counters_;
    Wal wal_;
    bool waits_for_flush_;
    ProcArray::KeptSnapshot snapshot_;
    bool has_snapshot_ = false;

    std::vector<Level> levels_{1};
    std::uint32_t subxids_ = 0; // Released ones count, but not those that were rolled back.
    bool has_overflowed_ = false;
    Xid latest_id_ = 0;
    Lsn last_record_ = 0; // Zero: the transaction has written no WAL.
};

}
