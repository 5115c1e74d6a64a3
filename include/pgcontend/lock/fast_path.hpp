#pragma once

#include "pgcontend/lock/shared_locks.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's side of the fast-path protocol, which fast_path.cpp describes.
class FastPath {
public:
    FastPath(SharedLocks& shared, Waiter& waiter, LockCounters& counters);

    // Weak locks on such a tag may take a fast path, so strong ones must look for them there.
    static bool is_eligible(const LockTag& tag) {
        return tag.type == LockTagType::relation && tag.database() == database_oid;
    }
    bool has_slots() const { return slots_ != nullptr; }

    // False: the weak lock must go to the main table.
    bool try_acquire(const HashedTag& tag, LockMode mode);

    // Releases weak locks, under as few holds of the latch as it can.
    class Releaser {
    public:
        explicit Releaser(FastPath& path) : path_(path) {}
        ~Releaser() { let_go(); }
        Releaser(const Releaser&) = delete;
        Releaser& operator=(const Releaser&) = delete;

        // False if the lock had been transferred, and so was released from the main table.
        bool release(const HashedTag& tag, LockMode mode);

    private:
        void let_go();

        FastPath& path_;
        bool latched_ = false;
    };

    // Closes the fast path to the relation and moves what is on it to the main table. False: out
    // of shared memory. Either way it stays closed until reopen().
    bool close(const HashedTag& tag);
    void reopen(const HashedTag& tag);

private:
    bool transfer_from(Slot owner, const HashedTag& tag);

    SharedLocks& shared_;
    Waiter& waiter_;
    LockCounters& counters_;
    LWLock& latch_;
    std::unique_ptr<FastPathSlots> slots_;
};

}
