#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/lock/status.hpp"
#include "pgcontend/shmem/arena.hpp"
#include "weak_entry.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A cache line of entries.
struct alignas(cache_line_bytes) WeakGroup {
    static constexpr unsigned size = 8;

    // Whether any entry may be for the 16 OIDs around this one, by one vector comparison of the
    // line.
    bool may_cover(Oid relation) const;

    std::array<Atomic<WeakEntry>, size> entries;
};

// Every backend's table of weak locks under `fastpath = lock_free`. A table has levels, each twice
// the size of the last. The first is the backend's own; the rest come from a pool when it needs
// them, and are its for good. Entries never move.
class WeakTables {
public:
    static constexpr unsigned first_level_bits = 3;
    static constexpr unsigned max_levels = 14;

    WeakTables(Layout& layout, const Settings& settings, std::uint32_t backends);

    // An entry may be in either of two groups of a level. Multiplicative hashing spreads OIDs at
    // nearly any stride evenly, and the second choice takes care of the rest.
    static std::array<std::uint32_t, 2> choices(std::uint32_t key, unsigned level) {
        const unsigned shift = 32 - first_level_bits - level;
        return {key * 0x9E3779B1U >> shift, ((key ^ key >> 7) * 0x85EBCA6BU) >> shift};
    }
    static std::size_t groups_in(unsigned level) {
        return std::size_t{1} << (first_level_bits + level);
    }

    unsigned levels_of(Slot owner) const { return 1 + directories_[owner].added.load(sequential); }
    WeakGroup* level(Slot owner, unsigned level) const {
        return level == 0 ? first_levels_[owner].data()
                          : &pool_[directories_[owner].first[level - 1].get()];
    }
    Atomic<std::uint32_t>& phase_of(Slot owner) const { return directories_[owner].phase; }
    // For the owner. False if the pool has no room.
    bool add_level(Waiter& waiter) const;

    // For monitoring, so under no lock.
    void list(std::vector<LockStatus>& rows) const;

private:
    struct alignas(cache_line_bytes) Directory {
        Atomic<std::uint32_t> phase;
        Atomic<std::uint32_t> added;
        std::array<Shared<std::uint32_t>, max_levels - 1> first; // In the pool.
    };
    struct PoolState {
        SpinLock lock;
        Shared<std::uint32_t> used;
    };

    std::span<Directory> directories_;
    Rows<WeakGroup> first_levels_;
    PoolState* pool_state_;
    std::span<WeakGroup> pool_;
};

}
