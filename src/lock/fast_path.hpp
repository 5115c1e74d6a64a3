#pragma once

#include "pgcontend/lock/shared_locks.hpp"
#include "pgcontend/lock/weak_path.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's side of the fast-path protocol, which fast_path.cpp describes.
class FastPath final : public WeakPath {
public:
    FastPath(SharedLocks& shared, Waiter& waiter, LockCounters& counters);

    bool try_acquire(LocalLock& local, bool has_parent) override;
    bool release(LocalLock& local) override;
    void end_releases() override;
    bool close(const HashedTag& tag) override;
    void reopen(const HashedTag& tag) override;

private:
    bool transfer_from(Slot owner, const HashedTag& tag);

    SharedLocks& shared_;
    Waiter& waiter_;
    LockCounters& counters_;
    LWLock& lwlock_;
    std::unique_ptr<FastPathSlots> slots_;
    bool is_releasing_ = false; // And so holds the latch.
};

}
