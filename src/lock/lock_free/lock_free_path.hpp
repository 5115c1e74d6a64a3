#pragma once

#include "pgcontend/lock/shared_locks.hpp"
#include "pgcontend/lock/weak_path.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's side of the fast path that has no latch. lock_free_path.cpp has the protocol.
class LockFreePath final : public WeakPath {
public:
    LockFreePath(SharedLocks& shared, Waiter& waiter, const Settings& settings,
                 LockCounters& counters);

    bool try_acquire(LocalLock& local, bool has_parent) override;
    bool release(LocalLock& local) override;
    bool try_keep(LocalLock& local) override;
    bool close(const HashedTag& tag) override;
    void reopen(const HashedTag& tag) override {
        shared_.strong->count(waiter_, StrongCounters::quick_hash(tag.tag), -1);
    }

private:
    // What only the owner knows of a level: which entries it has in use, and for which relations.
    struct Level {
        WeakGroup* groups;
        std::vector<std::uint8_t> used;     // By group, a bit for each entry.
        std::vector<std::uint16_t> members; // By entry. A strong locker's removals do not show.
    };
    // The level, then the entry within it.
    using Position = std::uint32_t;
    static constexpr unsigned index_bits = 24;
    static constexpr Position nowhere = UINT32_MAX;

    Atomic<WeakEntry>& entry_at(Position position);
    std::uint16_t& members_at(Position position);

    bool publish(LocalLock& local, WeakEntry lock, bool may_share);
    Position find_to_share(WeakEntry lock);
    Position claim(std::uint32_t key);
    bool toggle(const LocalLock& local);
    bool adopt_new_level();

    bool take_from(Slot owner, const HashedTag& tag);
    bool take(Slot owner, Atomic<WeakEntry>& word, const HashedTag& tag, WeakEntry lock);

    SharedLocks& shared_;
    WeakTables& tables_;
    Waiter& waiter_;
    LockCounters& counters_;
    bool shares_entries_;
    bool pool_is_spent_ = false;
    std::vector<Level> levels_;
};

}
