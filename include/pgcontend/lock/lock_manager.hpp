#pragma once

#include "pgcontend/lock/main_path.hpp"
#include "pgcontend/lock/savepoint_journal.hpp"
#include "pgcontend/lock/virtual_transaction.hpp"
#include "pgcontend/lock/weak_path.hpp"

#include <functional>

namespace pgcontend {

enum class Ending : std::uint8_t {
    commit,     // Session locks stay.
    abort,      // Only advisory session locks stay.
    disconnect, // Nothing stays.
};

// What pg_locks showed for one backend.
struct HeldLocks {
    std::uint64_t relation_locks = 0;
    std::uint64_t fastpath_locks = 0;
};

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's heavyweight locks. After any result but `granted`, the caller must roll back to a
// savepoint or end the transaction. No LWLock may be held during a call.
class LockManager {
public:
    LockManager(SharedLocks& shared, Waiter& waiter, const Settings& settings,
                LockCounters& counters);

    // Locks the virtual transaction id.
    LockResult begin_transaction();
    // Returns what was held until now.
    HeldLocks release_all(Ending ending);

    LockResult acquire(const LockRequest& request);
    // Undoes one acquire. False if the session, or the innermost savepoint, owns no such hold.
    bool release(const LockTag& tag, LockMode mode, LockScope scope = LockScope::transaction);

    void savepoint() { journal_.open(); }
    // These end the innermost savepoint.
    void release_savepoint() { journal_.close(); }
    void rollback_to_savepoint();

    // Waits until the transactions now running in other backends have ended.
    LockResult await_transactions();
    // The same for those that pass `test`, both now and when their turn comes.
    LockResult await_transactions_if(const std::function<bool(Slot)>& test);
    // The same for those that hold a lock that conflicts with this one.
    LockResult await_lockers(const LockTag& tag, LockMode mode);

    // Each mode of each lock counts once.
    std::size_t held() const { return local_.size() - kept_; }

    LockTimeouts& timeouts() { return main_.timeouts(); }

private:
    struct Attempt {
        LockResult result;
        bool is_held;
    };

    Attempt acquire_shared(LocalLock& local, const LockRequest& request);
    bool end_hold(LocalLock& local, Ending ending, HeldLocks& shown);
    HeldLocks mark_all_kept();
    void reopen_fast_path(const LocalLock& local);
    void release_if_unheld(LocalLock& local);
    LockResult await_transaction(Slot owner, std::uint32_t id);
    bool note_peak();
    void sample_fill();

    SharedLocks& shared_;
    Slot slot_;
    LockCounters& counters_;
    LocalLockTable local_;
    SavepointJournal journal_;
    std::unique_ptr<WeakPath> fast_; // Null if the design has no fast path.
    bool may_keep_ = fast_ && fast_->may_keep();
    std::size_t kept_ = 0; // Local entries that are only inherited from the last transaction.
    bool has_unkeepable_ = false; // There may be a session lock, or one in the main table.
    MainPath main_;
    VirtualTransaction transaction_;
    std::vector<std::uint32_t> awaited_ids_; // By slot; kept only for its memory.
    std::uint32_t endings_ = 0;
};

}
