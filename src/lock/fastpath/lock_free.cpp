// This project's own fast path, which has no LWLock and grows. weak_tables.hpp has its layout.
//
// A weak locker writes its entry, then reads the strong counter. A strong locker raises the
// counter, then reads every backend's entries. All four are sequentially consistent, so at least
// one of the two sees the other. If the weak locker sees the counter, it withdraws the entry and
// goes to the main table.
//
// An entry's bit is cleared by exactly one atomic step, and whoever makes it knows what follows:
//
//   - The owner, to release the lock or withdraw it.
//   - A strong locker, to move a held lock to the main table. It holds the partition's LWLock from
//     before that step until the grant is recorded, so an owner that finds its bit gone and goes to
//     the main table finds the lock there.
//   - A strong locker, to remove a kept lock. Nobody is using it, so it simply goes.
//
// An owner takes a kept lock up again without reading the counter. Had a strong locker passed, the
// bit would be gone; one that has yet to pass will find it held.
//
// Commit keeps all of a backend's locks in one step, by flipping the phase that says which of an
// entry's masks is the held one. A strong locker that finds its relation in an entry counts itself
// into the phase word before it looks closer, and leaves a flag there if it moved a lock. Either
// makes the flip fail. So the phase stands still for a strong locker, and an owner that may have
// lost a lock goes through its locks one by one.

#include "pgcontend/lock/shared_locks.hpp"
#include "weak_tables.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const DesignSetting lock_hierarchy{
    types::boolean(),
    {.key = "lock_hierarchy",
     .initial = "off",
     .help = "partitions and indexes take no slot of their own, but a bit in an entry that covers "
             "16 OIDs.",
     .after = "local_locks"}};

const DesignSetting lock_inheritance{
    types::boolean(),
    {.key = "lock_inheritance",
     .initial = "off",
     .help = "weak locks stay in place for the next transaction, unless a strong locker takes them "
             "away."}};

constexpr RarePath growth{"fast-path growths"};

constexpr ModeSet weak_modes{LockMode::access_share, LockMode::row_share, LockMode::row_exclusive};

// A relation with an entry to itself is placed by its OID, and one that shares by its 16 OIDs.
std::uint32_t shared_placement(WeakEntry lock) {
    return lock.first_oid() / WeakEntry::oids;
}

// Picks a strong counter. It is cheaper than the tag's own hash, which this path has no use for.
std::uint32_t quick_hash(const LockTag& tag) {
    return tag.relation_oid() * 0x9E3779B1U >> (32 - StrongCounters::bits);
}

class LockFreePath final : public WeakPath {
public:
    struct Options {
        bool shares_entries;
        bool keeps_locks;
    };

    LockFreePath(SharedLocks& shared, const WeakTables& tables, Options options, Waiter& waiter,
                 LockCounters& counters);

    bool try_acquire(LocalLock& local, bool has_parent) override;
    bool release(LocalLock& local) override;
    bool try_keep_all() override;
    bool try_keep(LocalLock& local) override;
    bool close(const HashedTag& tag) override;
    void reopen(const HashedTag& tag) override {
        shared_.strong->count(waiter_, quick_hash(tag.tag), -1);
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

    WeakEntry entry_of(const LocalLock& local) const {
        return {local.tag.tag.relation_oid(), local.mode, is_odd_};
    }
    Atomic<WeakEntry>& entry_at(Position position);
    std::uint16_t& members_at(Position position);

    bool publish(LocalLock& local, WeakEntry lock, bool may_share);
    Position find_to_share(WeakEntry lock);
    Position claim(std::uint32_t key);
    bool toggle(const LocalLock& local);
    bool adopt_new_level();

    bool take_from(Slot owner, const HashedTag& tag);
    bool visit(Slot owner, Atomic<WeakEntry>& word, const HashedTag& tag, LockMode mode);
    bool take(Slot owner, Atomic<WeakEntry>& word, const HashedTag& tag, WeakEntry lock);

    SharedLocks& shared_;
    const WeakTables& tables_;
    Waiter& waiter_;
    LockCounters& counters_;
    Atomic<std::uint32_t>& phase_;
    bool is_odd_ = (phase_.peek() & WeakPhase::odd) != 0;
    bool shares_entries_;
    bool pool_is_spent_ = false;
    std::vector<Level> levels_;
};

LockFreePath::LockFreePath(SharedLocks& shared, const WeakTables& tables, Options options,
                           Waiter& waiter, LockCounters& counters)
    : WeakPath(options.keeps_locks), shared_(shared), tables_(tables), waiter_(waiter),
      counters_(counters), phase_(tables.phase_of(waiter.slot())),
      shares_entries_(options.shares_entries) {
    while (adopt_new_level()) {
    }
}

[[gnu::flatten]] bool LockFreePath::try_acquire(LocalLock& local, bool has_parent) {
    if (local.is_kept) {
        if (toggle(local)) {
            local.is_kept = false;
            ++counters_.fastpath_hits;
            return true;
        }
        release(local);
    }

    // The first reading only spares strong lockers a stream of entries that come and go.
    const Atomic<std::uint32_t>& strong = shared_.strong->of(quick_hash(local.tag.tag));
    if (strong.load(relaxed) == 0) [[likely]] {
        if (!publish(local, entry_of(local), shares_entries_ && has_parent)) {
            ++counters_.fastpath_overflows;
            local.hash_tag();
            return false;
        }
        if (strong.load(sequential) == 0) [[likely]] {
            ++counters_.fastpath_hits;
            return true;
        }
        release(local);
    }
    ++counters_.fastpath_diverted;
    local.hash_tag();
    return false;
}

bool LockFreePath::release(LocalLock& local) {
    const WeakEntry lock = entry_of(local);
    const WeakEntry before =
        entry_at(local.position).fetch_clear(lock.both_bits(), acquiring_releasing);
    if (shares_entries_) members_at(local.position) &= static_cast<std::uint16_t>(~lock.members());
    if (!shares_entries_ || members_at(local.position) == 0) {
        const std::uint32_t index = local.position % (1U << index_bits);
        levels_[local.position >> index_bits].used[index / WeakGroup::size] &=
            static_cast<std::uint8_t>(~(1U << index % WeakGroup::size));
    }
    if (std::exchange(local.is_kept, false) || before.holds(lock)) [[likely]]
        return true;
    shared_.table.refind_and_release(waiter_, HashedTag(local.tag.tag), local.mode);
    return false;
}

bool LockFreePath::try_keep_all() {
    std::uint32_t seen = is_odd_ ? WeakPhase::odd : 0;
    if (phase_.compare_exchange(seen, seen ^ WeakPhase::odd, sequential)) [[likely]] {
        is_odd_ = !is_odd_;
        return true;
    }
    phase_.fetch_clear(WeakPhase::transferred, sequential);
    return false;
}

bool LockFreePath::try_keep(LocalLock& local) {
    local.is_kept = toggle(local);
    return local.is_kept;
}

// From held to kept, or back. False if a strong locker has taken the lock.
bool LockFreePath::toggle(const LocalLock& local) {
    const WeakEntry lock = entry_of(local);
    Atomic<WeakEntry>& word = entry_at(local.position);
    for (WeakEntry seen = word.load(relaxed); seen.has(lock);)
        if (word.compare_exchange(seen, seen.toggled(lock), sequential)) return true;
    return false;
}

bool LockFreePath::publish(LocalLock& local, WeakEntry lock, bool may_share) {
    local.position = may_share ? find_to_share(lock) : nowhere;
    if (local.position != nowhere) {
        entry_at(local.position).fetch_or(lock, sequential);
    } else {
        local.position = claim(may_share ? shared_placement(lock) : local.tag.tag.relation_oid());
        if (local.position == nowhere) return false;
        entry_at(local.position).exchange(lock, sequential);
    }
    if (shares_entries_) members_at(local.position) |= lock.members();
    return true;
}

LockFreePath::Position LockFreePath::find_to_share(WeakEntry lock) {
    for (auto level = static_cast<unsigned>(levels_.size()); level-- > 0;) {
        for (const std::uint32_t choice : WeakTables::choices(shared_placement(lock), level)) {
            charge(Work::scan, 4);
            const WeakGroup& group = levels_[level].groups[choice];
            unsigned used = levels_[level].used[choice];
            for (used = used != 0 && group.may_cover(lock.first_oid()) ? used : 0; used != 0;
                 used &= used - 1) {
                const auto entry = static_cast<unsigned>(std::countr_zero(used));
                if (group.entries[entry].load(relaxed).key() == lock.key())
                    return level << index_bits | (choice * WeakGroup::size + entry);
            }
        }
    }
    return nowhere;
}

// The largest level is tried first, since it has the most room.
LockFreePath::Position LockFreePath::claim(std::uint32_t key) {
    do {
        for (auto level = static_cast<unsigned>(levels_.size()); level-- > 0;) {
            for (const std::uint32_t choice : WeakTables::choices(key, level)) {
                charge(Work::scan, 4);
                std::uint8_t& used = levels_[level].used[choice];
                const auto entry = static_cast<unsigned>(std::countr_one(used));
                if (entry == WeakGroup::size) continue;
                used |= static_cast<std::uint8_t>(1U << entry);
                return level << index_bits | (choice * WeakGroup::size + entry);
            }
        }
        pool_is_spent_ = pool_is_spent_ || !tables_.add_level(waiter_);
    } while (adopt_new_level());
    return nowhere;
}

[[gnu::noinline]] bool LockFreePath::adopt_new_level() {
    const auto level = static_cast<unsigned>(levels_.size());
    if (level == tables_.levels_of(waiter_.slot())) return false;
    if (level > 0) mark_reached(growth.name);
    const std::size_t groups = WeakTables::groups_in(level);
    levels_.push_back({tables_.level(waiter_.slot(), level), std::vector<std::uint8_t>(groups),
                       std::vector<std::uint16_t>(groups * WeakGroup::size)});
    return true;
}

Atomic<WeakEntry>& LockFreePath::entry_at(Position position) {
    const std::uint32_t index = position % (1U << index_bits);
    return levels_[position >> index_bits]
        .groups[index / WeakGroup::size]
        .entries[index % WeakGroup::size];
}

std::uint16_t& LockFreePath::members_at(Position position) {
    return levels_[position >> index_bits].members[position % (1U << index_bits)];
}

bool LockFreePath::close(const HashedTag& tag) {
    shared_.strong->count(waiter_, quick_hash(tag.tag), +1);
    fence(sequential);
    for (Slot owner = 0; owner < shared_.table.backends(); ++owner)
        if (!take_from(owner, tag)) return false;
    // What a weak locker did before it released is then visible, though no entry was left to see.
    fence(acquiring);
    return true;
}

bool LockFreePath::take_from(Slot owner, const HashedTag& tag) {
    const Oid relation = tag.tag.relation_oid();
    const auto search = [&](WeakGroup& group) {
        charge(Work::scan, 4);
        if (!group.may_cover(relation)) return true;
        for (const LockMode mode : weak_modes)
            for (Atomic<WeakEntry>& word : group.entries)
                if (word.load(sequential).has({relation, mode}) && !visit(owner, word, tag, mode))
                    return false;
        return true;
    };

    for (unsigned level = tables_.levels_of(owner); level-- > 0;) {
        WeakGroup* const groups = tables_.level(owner, level);
        for (const std::uint32_t choice : WeakTables::choices(relation, level))
            if (!search(groups[choice])) return false;
        if (!shares_entries_) continue;
        for (const std::uint32_t choice : WeakTables::choices(relation / WeakEntry::oids, level))
            if (!search(groups[choice])) return false;
    }
    return true;
}

// These two return false when out of shared memory.
bool LockFreePath::visit(Slot owner, Atomic<WeakEntry>& word, const HashedTag& tag, LockMode mode) {
    Atomic<std::uint32_t>& phase = tables_.phase_of(owner);
    const bool is_odd = (phase.fetch_add(WeakPhase::visitor, sequential) & WeakPhase::odd) != 0;
    const bool has_room = take(owner, word, tag, {tag.tag.relation_oid(), mode, is_odd});
    phase.fetch_sub(WeakPhase::visitor, sequential);
    return has_room;
}

bool LockFreePath::take(Slot owner, Atomic<WeakEntry>& word, const HashedTag& tag, WeakEntry lock) {
    WeakEntry seen = word.load(sequential);
    while (seen.keeps(lock))
        if (word.compare_exchange(seen, seen.without(lock), sequential)) return true;
    if (!seen.holds(lock)) return true;

    // Read again under the LWLock: by now the owner may hold the lock in the main table.
    const LWLockGuard partition = shared_.table.hold_partition(waiter_, tag.hash);
    ProcLock* proclock = nullptr;
    for (seen = word.load(sequential); seen.has(lock);) {
        if (seen.holds(lock) && proclock == nullptr) {
            proclock = shared_.table.request(waiter_, tag, owner, lock.mode());
            if (proclock == nullptr) return false;
        }
        if (!word.compare_exchange(seen, seen.without(lock), sequential)) continue;
        if (seen.keeps(lock)) break;
        LockTable::grant(*proclock, lock.mode());
        tables_.phase_of(owner).fetch_or(WeakPhase::transferred, sequential);
        ++counters_.fastpath_transfers;
        return true;
    }
    if (proclock != nullptr) shared_.table.cancel_request(waiter_, *proclock, lock.mode());
    return true;
}

class LockFreeLocks final : public WeakLocks {
public:
    LockFreeLocks(Layout& layout, const Settings& settings, std::uint32_t backends)
        : tables_(layout, settings, backends), options_{lock_hierarchy.of(settings),
                                                        lock_inheritance.of(settings)} {}

    std::unique_ptr<WeakPath> connect(SharedLocks& shared, Waiter& waiter,
                                      LockCounters& counters) const override {
        return std::make_unique<LockFreePath>(shared, tables_, options_, waiter, counters);
    }
    void list(std::uint32_t, std::vector<LockStatus>& rows) const override { tables_.list(rows); }

private:
    WeakTables tables_;
    LockFreePath::Options options_;
};

const Declared<FastPathDesign> design{
    {.name = "lock_free",
     .help = "a table that grows and has no LWLock",
     .position = 7,
     .settings = {&lock_hierarchy, &lock_inheritance},
     .paths = {growth},
     .tests = {"", "design=next"}},
    {.make = construct<LockFreeLocks>,
     .grows = true,
     .first_level = WeakGroup::size << WeakTables::first_level_bits,
     .strong_hash = quick_hash}};

}

}
