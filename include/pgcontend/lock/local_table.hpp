#pragma once

#include "pgcontend/lock/records.hpp"
#include "pgcontend/lock/request.hpp"

#include <deque>
#include <vector>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A backend's private record of one lock in one mode (LOCALLOCK).
struct alignas(cache_line_bytes) LocalLock {
    HashedTag tag; // Hashed only once a strong counter or a partition is needed.
    LockMode mode = LockMode::access_share;
    bool closes_fast_path = false;   // It has raised a strong counter.
    bool is_kept = false;            // Not held, but inherited from the last transaction.
    bool is_listed = false;          // In the table, and not among the unused.
    std::uint64_t session_holds = 0; // A workload may take one for ever and never give it back.
    std::uint32_t transaction_holds = 0;
    std::uint32_t last_in_journal = 0; // See SavepointJournal.

    ProcLock* proclock = nullptr; // Null if it was granted on the fast path.
    std::uint32_t own_hash = 0;   // Of tag and mode.
    std::uint32_t position = 0;   // On a lock-free fast path.
    LocalLock* next = nullptr;    // In its bucket, or among the unused.

    bool is_held() const { return (session_holds | transaction_holds) != 0; }
    void hash_tag() {
        charge(Work::hash);
        tag.hash = HashedTag(tag.tag).hash;
    }
};

// The locks that one backend holds. It never shrinks, so it allocates only to pass its own peak.
// Unless it is dense, one large transaction slows every later commit, as in PostgreSQL.
class LocalLockTable {
public:
    explicit LocalLockTable(bool is_dense) : is_dense_(is_dense) {}

    LocalLock* find(const LockTag& tag, LockMode mode) const {
        return find(tag, mode, hash_of(tag, mode));
    }
    // A new entry is not held.
    LocalLock& find_or_add(const LockTag& tag, LockMode mode);
    void erase(LocalLock& entry);

    // Visits every entry, and erases those for which `visit` returns true.
    template <class Visit>
    void erase_if(Visit visit) {
        if (is_dense_) {
            charge(Work::scan, 4 * handed_out_);
            for (auto entry = entries_.begin(),
                      end = entry + static_cast<std::ptrdiff_t>(handed_out_);
                 entry != end; ++entry)
                if (entry->is_listed && visit(*entry)) erase(*entry);
            return;
        }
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
    std::uint32_t hash_of(const LockTag& tag, LockMode mode) const;
    LocalLock* find(const LockTag& tag, LockMode mode, std::uint32_t hash) const;
    std::size_t bucket_of(std::size_t hash) const { return hash & (buckets_.size() - 1); }
    LocalLock& allocate();
    void link(LocalLock& entry);
    void double_buckets();

    bool is_dense_;
    std::vector<LocalLock*> buckets_ = std::vector<LocalLock*>(16);
    std::deque<LocalLock> entries_;
    std::size_t handed_out_ = 0;  // Entries used since the table was last empty.
    LocalLock* unused_ = nullptr; // A freelist of those that have been erased since.
    std::size_t size_ = 0;
};

}
