// PostgreSQL 18's groups, but two hashes give each relation a choice of two, and it takes the
// emptier. The groups then fill almost evenly. The price is a second search, for some releases and
// for every strong locker.

#include "slot_group.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class TwoChoices final : public FastPathSlots {
public:
    TwoChoices(Layout& layout, const Settings& settings, std::uint32_t)
        : groups_(fastpath_groups.of(settings)), memory_(layout, settings) {}

    std::unique_ptr<FastPathSlots> attach(Slot owner) const override {
        auto attached = std::make_unique<TwoChoices>(*this);
        attached->own_ = owner;
        attached->used_.resize(groups_.divisor());
        return attached;
    }

    bool may_have_room(Oid relation) const override { return used_[emptier(relation)].has_room(); }
    // Another mode on the same relation may take a second slot, in its other group.
    bool grant(Oid relation, LockMode mode) override {
        const std::uint32_t index = emptier(relation);
        return used_[index].grant(memory_.group(own_, index), relation, mode);
    }
    bool release(Oid relation, LockMode mode) override {
        return std::ranges::any_of(choices(relation), [&](std::uint32_t index) {
            return used_[index].release(memory_.group(own_, index), relation, mode);
        });
    }

    ModeSet modes_of(Slot owner, Oid relation) const override {
        ModeSet modes;
        for (const std::uint32_t index : choices(relation))
            for (const LockMode mode : memory_.group(owner, index).modes_of(relation))
                modes.add(mode);
        return modes;
    }
    void revoke(Slot owner, Oid relation, LockMode mode) override {
        for (const std::uint32_t index : choices(relation))
            memory_.group(owner, index).release(relation, mode);
    }

    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const override {
        memory_.list(backends, rows);
    }

private:
    static constexpr std::uint32_t silver_multiplier = 1'779'033'703; // 2^32 over that ratio.

    std::array<std::uint32_t, 2> choices(Oid relation) const {
        return {by_top_bits<golden_multiplier>(relation, groups_),
                by_top_bits<silver_multiplier>(relation, groups_)};
    }
    std::uint32_t emptier(Oid relation) const {
        const auto [first, second] = choices(relation);
        return used_[second].used() < used_[first].used() ? second : first;
    }

    Modulus groups_;
    SlotGroups memory_;
    Slot own_ = 0;
    std::vector<UseCount> used_;
};

const Declared<FastPathDesign> design{{.name = "two_choice",
                                       .help = "the emptier of two groups of 16",
                                       .position = 3,
                                       .settings = {&fastpath_groups},
                                       .sizes = {{&fastpath_groups, 4}},
                                       .tests = {"fastpath_groups=1"}},
                                      {.make = construct<TwoChoices>, .slots = slots_in_groups}};

}

}
