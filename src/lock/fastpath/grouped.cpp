// PostgreSQL 18 (Tomas Vondra): the slots form a 16-way associative cache, and the OID chooses the
// group. A full group overflows even while others are empty. His prototype differs in its hash.

#include "slot_group.hpp"

#include "pgcontend/shmem/hash.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const DesignSetting fastpath_hash{
    types::word({"pg18", "prototype"}),
    {.key = "fastpath_hash",
     .initial = "pg18",
     .help = "how an OID's group is found: OID * 49157, or OID * 7883 + 4481."}};

template <std::uint64_t multiplier, std::uint64_t increment>
class GroupedSlots final : public FastPathSlots {
public:
    GroupedSlots(Layout& layout, const Settings& settings)
        : groups_(fastpath_groups.of(settings)),
          backend_bytes_(groups_.divisor() * (sizeof(SlotGroup::Bits) + sizeof(SlotGroup::Oids))),
          memory_(layout.take<std::byte>("fast_path", settings.max_backends() * backend_bytes_)) {}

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
        for (Slot owner = 0; owner < backends; ++owner)
            for (std::uint32_t index = 0; index < groups_.divisor(); ++index)
                group(owner, index).list(owner, rows);
    }

private:
    std::uint32_t index_of(Oid relation) const {
        return (relation * multiplier + increment) % groups_;
    }

    // A backend has all its mode words, then all its OIDs, and the next backend follows unpadded.
    SlotGroup group(Slot owner, std::uint32_t index) const {
        auto* const bits = reinterpret_cast<SlotGroup::Bits*>(&memory_[owner * backend_bytes_]);
        auto* const oids = reinterpret_cast<SlotGroup::Oids*>(bits + groups_.divisor());
        return {bits[index], oids[index]};
    }

    Modulus groups_;
    std::size_t backend_bytes_;
    std::span<std::byte> memory_;
    Slot own_ = 0;
    std::vector<UseCount> used_;
};

std::unique_ptr<WeakLocks> make(Layout& layout, const Settings& settings, std::uint32_t) {
    if (fastpath_hash.of(settings) == "prototype")
        return std::make_unique<GroupedSlots<7883, 4481>>(layout, settings);
    return std::make_unique<GroupedSlots<49157, 0>>(layout, settings);
}

std::size_t slots(const Settings& settings) {
    return fastpath_groups.of(settings) * SlotGroup::size;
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
               "design=pg19"}},
    {.make = make, .slots = slots}};

}

}
