#pragma once

#include "pgcontend/config/design.hpp"
#include "pgcontend/lock/counters.hpp"
#include "pgcontend/lock/local_table.hpp"
#include "pgcontend/lock/status.hpp"
#include "pgcontend/lwlock/waiter.hpp"
#include "pgcontend/shmem/layout.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's side of a protocol that keeps weak locks out of the main table, and lets strong
// lockers find them. FastPath has an LWLock for that, and LockFreePath has none.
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
    // Must follow a series of releases, which may share one hold of an LWLock.
    virtual void end_releases() {}

    // Whether the local table may have locks that are kept from the last transaction.
    bool may_keep() const { return may_keep_; }
    // These are for commit, if may_keep(). The first keeps every lock on the path at once, if none
    // is kept already. If it returns false, each is tried in turn, and released if that fails.
    virtual bool try_keep_all() { return false; }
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

struct SharedLocks;

// What a fast-path design has in the segment: every backend's weak locks.
class WeakLocks {
public:
    virtual ~WeakLocks() = default;

    virtual std::unique_ptr<WeakPath> connect(SharedLocks&, Waiter&, LockCounters&) const = 0;
    // For pg_locks, so under no lock.
    virtual void list(std::uint32_t backends, std::vector<LockStatus>& rows) const = 0;
};

struct FastPathDesign {
    static constexpr Family family = families::fastpath;

    // Null if there is no fast path.
    std::unique_ptr<WeakLocks> (*make)(Layout&, const Settings&, std::uint32_t backends) = nullptr;

    bool shares_slots = false; // A backend's room depends on what the others hold.
    bool grows = false;        // It takes more room as it needs it.
    // A backend's slots. Needed if neither is so, and they follow max_locks_per_transaction.
    std::size_t (*slots)(const Settings&) = nullptr;

    // For the explorer: how many locks fill the first level, if it has several,
    std::uint32_t first_level = 16;
    // and the hash that picks a relation's strong counter.
    std::uint32_t (*strong_hash)(const LockTag&) = [](const LockTag& tag) {
        return HashedTag(tag).hash;
    };
};

}
