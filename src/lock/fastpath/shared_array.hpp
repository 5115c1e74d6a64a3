// Fast-path slots that all backends share: groups of 16, chosen by a hash of backend and OID. An
// entry is one word, {OID, backend, modes}, and zero when free. A group has no LWLock. Instead, an
// entry in use belongs to the fast-path LWLock of the backend that it names, which every call but
// list() expects held.
//
// Two backends claim one entry. They hold different LWLocks, so each claims by compare-and-swap
// from zero. One wins, and the other tries the next entry. Nothing is assumed about a free entry's
// past, so it does not matter if it was taken and freed in between.
//
// An entry changes under its owner. It cannot: a swap from zero fails on it, and all other writes
// are made under the owner's LWLock. So a plain store adds a mode, removes one, or frees the entry.
//
// A search meets entries that are changing. Those are other backends'. Each is read whole, so it
// never seems to be the searcher's. The searcher's own do not move, and cannot appear or vanish
// while its LWLock is held. So a search is exact, and a backend has one entry for a relation at
// most.
//
// A group seems full while an entry is freed behind the search. The lock goes to the main table,
// which is always safe.
//
// All accesses are relaxed. An entry publishes nothing but itself, and the LWLock orders it for
// those who care about it.
#pragma once

#include "slot_group.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

inline const DesignSetting fastpath_shared_groups{
    types::integer(0, 1 << 24),
    {.key = "fastpath_shared_groups",
     .initial = "0",
     .help = "groups in the shared array. With 0, there are as many slots in all as `grouped` "
             "would have."}};

inline void refuse_two_sizes(const Settings& settings) {
    if (fastpath_shared_groups.of(settings) != 0 &&
        fastpath_groups.text_in(settings) != fastpath_groups.default_in(settings))
        settings.refuse(fastpath_groups.key,
                        "fastpath_shared_groups also sizes the shared array; remove one");
}

class SharedArray {
public:
    // Unless the settings give its size, it pools `groups_per_backend` from each backend.
    SharedArray(Layout& layout, const Settings& settings, std::size_t groups_per_backend) {
        const std::size_t given = fastpath_shared_groups.of(settings);
        groups_ = layout.take<Group>(
            "fast_path", given != 0 ? given : groups_per_backend * settings.max_backends());
    }

    bool grant(Slot owner, Oid relation, LockMode mode) {
        Group& group = group_of(owner, relation);
        if (const Found found = find(group, owner, relation); found.place != nullptr) {
            found.place->store(found.entry | ModeSet::bit(mode), relaxed);
            return true;
        }
        // The load keeps the cache line shared while the entries are taken.
        for (Atomic<Entry>& place : group) {
            charge(Work::scan);
            Entry seen = place.load(relaxed);
            if (seen == unused &&
                place.compare_exchange(seen, key(owner, relation) | ModeSet::bit(mode), relaxed))
                return true;
        }
        return false;
    }

    bool release(Slot owner, Oid relation, LockMode mode) {
        const Found found = find(group_of(owner, relation), owner, relation);
        if (!modes_in(found.entry).has(mode)) return false;
        const Entry rest = found.entry & ~Entry{ModeSet::bit(mode)};
        found.place->store(modes_in(rest).empty() ? unused : rest, relaxed);
        return true;
    }

    ModeSet modes_of(Slot owner, Oid relation) const {
        return modes_in(find(group_of(owner, relation), owner, relation).entry);
    }

    // For monitoring, which may find any backend named in a damaged segment.
    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const {
        for (const Group& group : groups_) {
            for (const Atomic<Entry>& place : group) {
                const Entry entry = place.peek();
                const Slot owner = static_cast<std::uint32_t>(entry) >> owner_shift;
                if (owner >= backends) continue;
                for (const LockMode mode : modes_in(entry))
                    rows.push_back({LockTag::relation(static_cast<Oid>(entry >> oid_shift)), owner,
                                    mode, true, true});
            }
        }
    }

private:
    using Entry = std::uint64_t;
    using Group = std::array<Atomic<Entry>, 16>;

    static constexpr Entry unused = 0;         // No relation has OID 0.
    static constexpr unsigned owner_shift = 8; // 24 bits, of which MAX_BACKENDS needs 18.
    static constexpr unsigned oid_shift = 32;

    static Entry key(Slot owner, Oid relation) {
        return Entry{relation} << oid_shift | Entry{owner} << owner_shift;
    }
    static ModeSet modes_in(Entry entry) { return ModeSet::from_bits(entry); }

    // Knuth's multiplicative hash, which spreads a run of OIDs more evenly than chance would.
    Group& group_of(Slot owner, Oid relation) const {
        constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        const std::uint64_t hash = (std::uint64_t{owner} << 32 | relation) * golden_ratio >> 32;
        return groups_[hash * groups_.size() >> 32];
    }

    struct Found {
        Atomic<Entry>* place = nullptr;
        Entry entry = unused;
    };
    static Found find(Group& group, Slot owner, Oid relation) {
        const Entry wanted = key(owner, relation) >> owner_shift;
        for (Atomic<Entry>& place : group) {
            charge(Work::scan);
            if (const Entry entry = place.load(relaxed); entry >> owner_shift == wanted)
                return {&place, entry};
        }
        return {};
    }

    std::span<Group> groups_;
};

}
