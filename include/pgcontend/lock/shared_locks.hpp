#pragma once

#include "pgcontend/lock/lock_table.hpp"
#include "pgcontend/lock/weak_path.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The fast path's part of a backend's slot.
struct alignas(cache_line_bytes) FastPathHeader {
    LWLock lwlock; // Guards the rest, and the backend's slots.
    Shared<Oid> database;
    Shared<std::uint32_t> transaction; // Its virtual id. Zero: between transactions.
    Shared<bool> transaction_is_fast;  // If not, the id's lock is in the main table.
};

// How many strong locks are held or awaited on the relations that hash to each counter.
struct StrongCounters {
    static constexpr unsigned bits = 10;
    static constexpr std::uint32_t size = 1U << bits;

    SpinLock lock; // For writers only.
    std::array<Atomic<std::uint32_t>, size> counts;

    Atomic<std::uint32_t>& of(std::uint32_t hash) { return counts[hash % size]; }
    void count(Waiter& waiter, std::uint32_t hash, int change) {
        const SpinGuard guard(lock, waiter);
        of(hash).store(of(hash).load(relaxed) + static_cast<std::uint32_t>(change), releasing);
    }
};

// All that the lock manager has in the segment.
struct SharedLocks {
    SharedLocks(Layout& layout, const Settings& settings, std::uint32_t backends);

    // As pg_locks shows it, but under no lock.
    std::vector<LockStatus> status() const;
    // For checks at rest: nothing held, awaited, counted or taken from a freelist.
    bool is_idle() const;

    LockTable table;
    std::span<FastPathHeader> headers; // For every slot, with a backend or not.
    StrongCounters* strong;
    std::unique_ptr<const WeakLocks> weak; // Null if the design has no fast path.
};

}
