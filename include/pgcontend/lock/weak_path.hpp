#pragma once

#include "pgcontend/lock/local_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's side of a protocol that keeps weak locks out of the main table, and lets strong
// lockers find them. FastPath has a latch for that, and LockFreePath has none.
class WeakPath {
public:
    WeakPath(const WeakPath&) = delete;
    WeakPath& operator=(const WeakPath&) = delete;
    virtual ~WeakPath() = default;

    // Weak locks on such a tag may take the path, so strong ones must look for them there.
    static bool is_eligible(const LockTag& tag) {
        return tag.type == LockTagType::relation && tag.database() == database_oid;
    }

    // False: the weak lock must go to the main table, for which its tag is now hashed.
    virtual bool try_acquire(LocalLock& local, bool has_parent) = 0;

    // False if a strong locker had taken the lock from here. It is released wherever it is.
    virtual bool release(LocalLock& local) = 0;
    // Must follow a series of releases, which may share one hold of a latch.
    virtual void end_releases() {}

    // Whether the local table may have locks that are kept from the last transaction.
    bool may_keep() const { return may_keep_; }
    // At commit, if may_keep(). False if the lock must be released instead.
    virtual bool try_keep(LocalLock&) { return false; }

    // Closes the path to the relation and moves what is on it to the main table. False: out of
    // shared memory. Either way it stays closed until reopen().
    virtual bool close(const HashedTag& tag) = 0;
    virtual void reopen(const HashedTag& tag) = 0;

protected:
    explicit WeakPath(bool may_keep) : may_keep_(may_keep) {}

private:
    bool may_keep_;
};

}
