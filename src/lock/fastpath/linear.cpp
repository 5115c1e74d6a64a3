// PostgreSQL 9.2 to 17: sixteen slots for each backend, searched from end to end.

#include "slot_group.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class LinearSlots final : public FastPathSlots {
public:
    LinearSlots(Layout& layout, const Settings& settings, std::uint32_t /*backends*/)
        : arrays_(layout.take<Array>("fast_path", settings.max_backends(),
                                     {"the backends' fast-path slots"})) {}

    std::unique_ptr<FastPathSlots> attach(Slot owner) const override {
        auto attached = std::make_unique<LinearSlots>(*this);
        attached->own_ = owner;
        return attached;
    }

    bool may_have_room(Oid) const override { return used_.has_room(); }
    bool grant(Oid relation, LockMode mode) override {
        return used_.grant(group(own_), relation, mode);
    }
    bool release(Oid relation, LockMode mode) override {
        return used_.release(group(own_), relation, mode);
    }

    ModeSet modes_of(Slot owner, Oid relation) const override {
        return group(owner).modes_of(relation);
    }
    void revoke(Slot owner, Oid relation, LockMode mode) override {
        group(owner).release(relation, mode);
    }

    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const override {
        for (Slot owner = 0; owner < backends; ++owner)
            group(owner).list(owner, rows);
    }

private:
    // PostgreSQL has these within the PGPROC, far from any other backend's.
    struct alignas(cache_line_bytes) Array {
        SlotGroup::Bits bits;
        SlotGroup::Oids oids;
    };

    SlotGroup group(Slot owner) const { return {arrays_[owner].bits, arrays_[owner].oids}; }

    std::span<Array> arrays_;
    Slot own_ = 0;
    UseCount used_;
};

const Declared<FastPathDesign> design{{.name = "linear",
                                       .help = "16 for each backend, as up to `pg17`",
                                       .position = 2,
                                       .tests = {"design=pg17"}},
                                      {.make = construct<LinearSlots>}};

}

}
