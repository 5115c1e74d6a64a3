#pragma once

#include "pgcontend/lock/records.hpp"
#include "pgcontend/lock/request.hpp"

#include <deque>
#include <vector>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A backend's private record of one lock in one mode (LOCALLOCK).
struct LocalLock {
    HashedTag tag;
    LockMode mode = LockMode::access_share;
    bool closes_fast_path = false; // It has raised a strong counter.
    ProcLock* proclock = nullptr;  // Null if it was granted on the fast path.
    std::uint64_t session_holds = 0;
    std::uint64_t transaction_holds = 0;
    std::uint32_t last_in_journal = 0; // See SavepointJournal.

    std::uint32_t own_hash = 0; // Of tag and mode.
    LocalLock* next = nullptr;  // In its bucket, or among the unused.

    bool is_held() const { return (session_holds | transaction_holds) != 0; }
};

// The locks that one backend holds. Like PostgreSQL's it never shrinks, so it allocates only to
// pass its own peak, and one large transaction slows the commit of every later one.
class LocalLockTable {
public:
    LocalLock* find(const LockTag& tag, LockMode mode) const {
        return find(tag, mode, hash_of(tag, mode));
    }
    // A new entry is not held.
    LocalLock& find_or_add(const LockTag& tag, LockMode mode);
    void erase(LocalLock& entry);

    // Visits every entry, in hash order, and erases those for which `visit` returns true.
    template <class Visit>
    void erase_if(Visit visit) {
        charge(Work::scan, buckets_.size());
        for (LocalLock*& bucket : buckets_) {
            for (LocalLock** link = &bucket; *link != nullptr;) {
                charge(Work::probe);
                if (visit(**link))
                    unlink(link);
                else
                    link = &(*link)->next;
            }
        }
    }

    std::size_t size() const { return size_; }

private:
    static std::uint32_t hash_of(const LockTag& tag, LockMode mode);
    LocalLock* find(const LockTag& tag, LockMode mode, std::uint32_t hash) const;
    std::size_t bucket_of(std::uint32_t hash) const { return hash & (buckets_.size() - 1); }
    void link(LocalLock& entry);
    void unlink(LocalLock** link) {
        LocalLock* const entry = *link;
        *link = std::exchange(entry->next, unused_);
        unused_ = entry;
        --size_;
    }
    void double_buckets();

    std::vector<LocalLock*> buckets_ = std::vector<LocalLock*>(16);
    std::deque<LocalLock> entries_;
    LocalLock* unused_ = nullptr;
    std::size_t size_ = 0;
};

}
