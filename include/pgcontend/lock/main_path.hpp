#pragma once

#include "pgcontend/lock/lock_table.hpp"

namespace pgcontend {

struct LockTimeouts {
    Duration deadlock{};
    Duration lock{};       // For each wait. Zero: none.
    Instant until = never; // For any wait: the end of the statement's time.
};

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's way to a lock through the main table: ask, queue, wait.
class MainPath {
public:
    MainPath(LockTable& table, Waiter& waiter, const Settings& settings, LockCounters& counters);

    struct Outcome {
        LockResult result;
        // Set if the lock is now held, which it may be although the wait timed out.
        ProcLock* proclock = nullptr;
    };
    Outcome acquire(const HashedTag& tag, LockMode mode, bool nowait);

    void release(ProcLock& proclock, std::uint32_t hash, LockMode mode);
    // Releases what is marked in ProcLock::releasing, taking each partition's LWLock at most once.
    void release_marked();

    LockTimeouts& timeouts() { return timeouts_; }

private:
    struct Place {
        enum class Kind : std::uint8_t { queue, grant, deadlock } kind;
        LockWait* before = nullptr; // Null: at the tail.
    };

    static Place find_place(const ProcLock& proclock, LockMode mode);
    void enqueue(ProcLock& proclock, LockMode mode, LockWait* before);
    Outcome await_grant(const HashedTag& tag, ProcLock& proclock);
    bool is_waiting() const;
    bool is_deadlock_victim();

    LockTable& table_;
    Waiter& waiter_;
    LockCounters& counters_;
    LockTimeouts timeouts_;
    bool nowait_may_jump_queue_;
};

}
