#pragma once

#include "slots.hpp"

#include "pgcontend/shmem/hash.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// PostgreSQL's unit of fast path: 16 OIDs, and a word with three mode bits for each. A slot with
// no bits is empty, though its old OID lingers.
class SlotGroup {
public:
    static constexpr unsigned size = 16;
    using Bits = Shared<std::uint64_t>;
    using Oids = Shared<std::array<Oid, size>>;

    SlotGroup(Bits& bits, Oids& oids) : bits_(bits), oids_(oids) {}

    enum class Grant : std::uint8_t { full, same_slot, new_slot };

    // Into the relation's live slot, or else the last empty one.
    Grant grant(Oid relation, LockMode mode) {
        std::uint64_t& bits = bits_.edit();
        if (const std::optional<unsigned> live = find(bits, relation)) {
            bits |= bit(*live, mode);
            return Grant::same_slot;
        }
        const std::uint64_t empty = ~in_use(bits) & first_bits;
        if (empty == 0) return Grant::full;
        const auto slot = static_cast<unsigned>(std::bit_width(empty) - 1) / bits_per_slot;
        oids_.edit()[slot] = relation;
        bits |= bit(slot, mode);
        return Grant::new_slot;
    }

    bool release(Oid relation, LockMode mode) {
        std::uint64_t& bits = bits_.edit();
        const std::optional<unsigned> live = find(bits, relation);
        if (!live || (bits & bit(*live, mode)) == 0) return false;
        bits &= ~bit(*live, mode);
        return true;
    }

    unsigned used() const { return static_cast<unsigned>(std::popcount(in_use(bits_.get()))); }

    ModeSet modes_of(Oid relation) const {
        const std::uint64_t bits = bits_.get();
        const std::optional<unsigned> live = bits != 0 ? find(bits, relation) : std::nullopt;
        return live ? modes_in(bits, *live) : ModeSet{};
    }

    void list(Slot owner, std::vector<LockStatus>& rows) const {
        const std::uint64_t bits = bits_.peek();
        const std::array<Oid, size> oids = oids_.peek();
        for (unsigned slot = 0; slot < size; ++slot)
            for (const LockMode mode : modes_in(bits, slot))
                rows.push_back({LockTag::relation(oids[slot]), owner, mode, true, true});
    }

private:
    static constexpr unsigned bits_per_slot = 3;
    static constexpr std::uint64_t first_bits = 01111'1111'1111'1111;

    static std::uint64_t bit(unsigned slot, LockMode mode) {
        return std::uint64_t{ModeSet::bit(mode)} << (slot * bits_per_slot);
    }
    static ModeSet modes_in(std::uint64_t bits, unsigned slot) {
        return ModeSet::from_bits((bits >> (slot * bits_per_slot)) & 07);
    }
    // The first bit of each slot that has any.
    static std::uint64_t in_use(std::uint64_t bits) {
        return (bits | bits >> 1 | bits >> 2) & first_bits;
    }

    std::optional<unsigned> find(std::uint64_t bits, Oid relation) const {
        charge(Work::scan, size);
        const std::array<Oid, size>& oids = oids_.get();
        for (unsigned slot = 0; slot < size; ++slot)
            if (oids[slot] == relation && !modes_in(bits, slot).empty()) return slot;
        return std::nullopt;
    }

    Bits& bits_;
    Oids& oids_;
};

// The owner's private count of a group's used slots, which spares it the LWLock when the group is
// full. A transfer leaves it too high until the next release; it is never too low.
class UseCount {
public:
    unsigned used() const { return used_; }
    bool has_room() const { return used_ < SlotGroup::size; }

    bool grant(SlotGroup group, Oid relation, LockMode mode) {
        const SlotGroup::Grant grant = group.grant(relation, mode);
        used_ += grant == SlotGroup::Grant::new_slot ? 1 : 0;
        return grant != SlotGroup::Grant::full;
    }
    bool release(SlotGroup group, Oid relation, LockMode mode) {
        const bool found = group.release(relation, mode);
        used_ = group.used();
        return found;
    }

private:
    unsigned used_ = 0;
};

inline constexpr std::uint32_t most_groups = 1024; // FP_LOCK_GROUPS_PER_BACKEND_MAX.

// As InitializeFastPathLocks does in PostgreSQL 18.
inline std::int64_t groups_for_max_locks(const Settings& settings) {
    const std::uint32_t slots = std::bit_ceil(settings.max_locks_per_transaction);
    return std::clamp(slots / SlotGroup::size, 1U, most_groups);
}

inline const DesignSetting fastpath_groups{
    types::integer(1, most_groups),
    {.key = "fastpath_groups",
     .initial = "4",
     .help = "groups for each backend. Unless given, `max_locks_per_transaction` rounded up to a "
             "power of two and divided by 16, kept within this range.",
     .follows = groups_for_max_locks,
     .unused = "1"}};

inline std::size_t slots_in_groups(const Settings& settings) {
    return fastpath_groups.of(settings) * SlotGroup::size;
}

inline constexpr std::uint32_t golden_multiplier = 2'654'435'769; // 2^32 over that ratio.

// Multiplicative hashing: every bit of the OID reaches the product's top bits.
template <std::uint32_t multiplier>
std::uint32_t by_top_bits(Oid relation, const Modulus& groups) {
    const std::uint32_t product = relation * multiplier;
    return static_cast<std::uint32_t>(std::uint64_t{product} * groups.divisor() >> 32);
}

// Every backend's groups, as in PostgreSQL 18: all its mode words, then all its OIDs, and the next
// backend follows unpadded.
class SlotGroups {
public:
    SlotGroups(Layout& layout, const Settings& settings)
        : groups_(static_cast<std::uint32_t>(fastpath_groups.of(settings))),
          backend_bytes_(groups_ * (sizeof(SlotGroup::Bits) + sizeof(SlotGroup::Oids))),
          memory_(layout.take<std::byte>("fast_path", settings.max_backends() * backend_bytes_,
                                         {"the backends' fast-path slots"})) {}

    SlotGroup group(Slot owner, std::uint32_t index) const {
        auto* const bits = reinterpret_cast<SlotGroup::Bits*>(&memory_[owner * backend_bytes_]);
        auto* const oids = reinterpret_cast<SlotGroup::Oids*>(bits + groups_);
        return {bits[index], oids[index]};
    }

    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const {
        for (Slot owner = 0; owner < backends; ++owner)
            for (std::uint32_t index = 0; index < groups_; ++index)
                group(owner, index).list(owner, rows);
    }

private:
    std::uint32_t groups_;
    std::size_t backend_bytes_;
    std::span<std::byte> memory_;
};

}
