#pragma once

#include "pgcontend/lock/records.hpp"
#include "pgcontend/lock/request.hpp"

#include <deque>
#include <vector>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A backend's private record of one lock in one mode (LOCALLOCK).
struct alignas(cache_line_bytes) LocalLock {
    HashedTag tag;
    LockMode mode = LockMode::access_share;
    bool closes_fast_path = false;   // It has raised a strong counter.
    std::uint64_t session_holds = 0; // A workload may take one for ever and never give it back.
    std::uint32_t transaction_holds = 0;
    std::uint32_t last_in_journal = 0; // See SavepointJournal.

    ProcLock* proclock = nullptr; // Null if it was granted on the fast path.
    std::uint32_t own_hash = 0;   // Of tag and mode.
    LocalLock* next = nullptr;    // In its bucket, or among the unused.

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
        constexpr std::size_t lookahead = 32;
        charge(Work::scan, buckets_.size());
        for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
            prefetch(buckets_[bucket_of(bucket + lookahead)]);
            if (const LocalLock* const soon = buckets_[bucket_of(bucket + lookahead / 2)]) {
                prefetch(soon->next);
                prefetch(soon->proclock);
            }
            for (LocalLock* next = buckets_[bucket]; next != nullptr;) {
                LocalLock& entry = *std::exchange(next, next->next);
                if (visit(entry)) erase(entry);
            }
        }
    }

    std::size_t size() const { return size_; }

private:
    static std::uint32_t hash_of(const LockTag& tag, LockMode mode);
    LocalLock* find(const LockTag& tag, LockMode mode, std::uint32_t hash) const;
    std::size_t bucket_of(std::size_t hash) const { return hash & (buckets_.size() - 1); }
    LocalLock& allocate();
    void link(LocalLock& entry);
    void double_buckets();

    std::vector<LocalLock*> buckets_ = std::vector<LocalLock*>(16);
    std::deque<LocalLock> entries_;
    std::size_t broached_ = 0;    // How many of them have been used since the table was empty.
    LocalLock* unused_ = nullptr; // Among those.
    std::size_t size_ = 0;
};

}
