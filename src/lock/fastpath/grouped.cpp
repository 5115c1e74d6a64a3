// PostgreSQL 18 (Tomas Vondra): the slots form a 16-way associative cache, and the OID chooses the
// group. A full group overflows even while others are empty. His prototype differs in its hash.

#include "slot_group.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const DesignSetting fastpath_hash{
    types::word({"pg18", "prototype", "fibonacci"}),
    {.key = "fastpath_hash",
     .initial = "pg18",
     .help = "how an OID's group is found: OID * 49157, or OID * 7883 + 4481, modulo the groups; "
             "or the top bits of OID * 2654435769."}};

// With a power of two of groups, only the OID's low bits count. So OIDs that are 4 apart use a
// quarter of the groups.
template <std::uint64_t multiplier, std::uint64_t increment>
std::uint32_t by_remainder(Oid relation, const Modulus& groups) {
    return (relation * multiplier + increment) % groups;
}

template <auto group_of>
class GroupedSlots final : public FastPathSlots {
public:
    GroupedSlots(Layout& layout, const Settings& settings)
        : groups_(fastpath_groups.of(settings)), memory_(layout, settings) {}

    std::unique_ptr<FastPathSlots> attach(Slot owner) const override {
        auto attached = std::make_unique<GroupedSlots>(*this);
        attached->own_ = owner;
        attached->used_.resize(groups_.divisor());
        return attached;
    }

    bool may_have_room(Oid relation) const override { return used_[index_of(relation)].has_room(); }
    bool grant(Oid relation, LockMode mode) override {
        const std::uint32_t index = index_of(relation);
        return used_[index].grant(group(own_, index), relation, mode);
    }
    bool release(Oid relation, LockMode mode) override {
        const std::uint32_t index = index_of(relation);
        return used_[index].release(group(own_, index), relation, mode);
    }

    ModeSet modes_of(Slot owner, Oid relation) const override {
        return group(owner, index_of(relation)).modes_of(relation);
    }
    void revoke(Slot owner, Oid relation, LockMode mode) override {
        group(owner, index_of(relation)).release(relation, mode);
    }

    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const override {
        memory_.list(backends, rows);
    }

private:
    std::uint32_t index_of(Oid relation) const { return group_of(relation, groups_); }

    SlotGroup group(Slot owner, std::uint32_t index) const { return memory_.group(owner, index); }

    Modulus groups_;
    SlotGroups memory_;
    Slot own_ = 0;
    std::vector<UseCount> used_;
};

std::unique_ptr<WeakLocks> make(Layout& layout, const Settings& settings, std::uint32_t) {
    if (fastpath_hash.of(settings) == "prototype")
        return std::make_unique<GroupedSlots<by_remainder<7883, 4481>>>(layout, settings);
    if (fastpath_hash.of(settings) == "fibonacci")
        return std::make_unique<GroupedSlots<by_top_bits<golden_multiplier>>>(layout, settings);
    return std::make_unique<GroupedSlots<by_remainder<49157, 0>>>(layout, settings);
}

// A hash chooses nothing among one group, so the explorer judges the cases apart.
std::string variant(const Settings& settings) {
    if (fastpath_groups.of(settings) == 1) return "one group";
    return "several groups and the hash " + fastpath_hash.of(settings);
}

const Declared<FastPathDesign> design{
    {.name = "grouped",
     .help = "groups of 16, chosen by OID",
     .position = 3,
     .settings = {&fastpath_groups, &fastpath_hash},
     .sizes = {{&fastpath_groups, 4}},
     .variant = variant,
     .tests = {"design=pg18", "fastpath_groups=3 lock_partitions=5", "design=prototype",
               "design=pg19", "fastpath_hash=fibonacci fastpath_groups=2"}},
    {.make = make, .slots = slots_in_groups}};

}

}
