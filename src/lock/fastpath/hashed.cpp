// David Geier's patch: one array for each backend, searched in a circle from the OID's own place.
// An emptied slot keeps its OID, so a lock that recurs is found in about one probe, while a new
// one, or one that overflows, costs a whole lap. There is no count of used slots.

#include "slots.hpp"

#include "pgcontend/shmem/hash.hpp"

#include <optional>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const DesignSetting fastpath_slots{
    types::integer(1, 16'384),
    {.key = "fastpath_slots", .initial = "64", .help = "slots for each backend."}};

class HashedSlots final : public FastPathSlots {
public:
    HashedSlots(Layout& layout, const Settings& settings, std::uint32_t /*backends*/)
        : size_(fastpath_slots.of(settings)),
          oids_(layout.take_rows<Shared<Oid>>("fast_path", settings.max_backends(), size())),
          modes_(layout.take_rows<Shared<ModeSet>>("fast_path", settings.max_backends(), size())) {}

    std::unique_ptr<FastPathSlots> attach(Slot owner) const override {
        auto attached = std::make_unique<HashedSlots>(*this);
        attached->own_ = owner;
        return attached;
    }

    // A slot takes an OID only when no other bears it, so a relation never has two.
    bool grant(Oid relation, LockMode mode) override {
        Index index = find(own_, relation, relation % size_);
        if (!index) {
            index = first_where(relation % size_,
                                [&](std::uint32_t at) { return modes_[own_][at].get().empty(); });
            if (!index) return false;
            oids_[own_][*index].set(relation);
        }
        modes_[own_][*index].edit().add(mode);
        return true;
    }
    bool release(Oid relation, LockMode mode) override {
        return clear(own_, find(own_, relation, relation % size_), mode);
    }

    // A strong locker searches from the start, as in the patch.
    ModeSet modes_of(Slot owner, Oid relation) const override {
        const Index index = find(owner, relation, 0);
        return index ? modes_[owner][*index].get() : ModeSet{};
    }
    void revoke(Slot owner, Oid relation, LockMode mode) override {
        clear(owner, find(owner, relation, 0), mode);
    }

    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const override {
        for (Slot owner = 0; owner < backends; ++owner)
            for (std::uint32_t at = 0; at < size(); ++at)
                for (const LockMode mode : modes_[owner][at].peek())
                    rows.push_back(
                        {LockTag::relation(oids_[owner][at].peek()), owner, mode, true, true});
    }

private:
    using Index = std::optional<std::uint32_t>;

    std::uint32_t size() const { return size_.divisor(); }

    template <class Test>
    Index first_where(std::uint32_t at, Test test) const {
        for (std::uint32_t probes = 0; probes < size(); ++probes) {
            charge(Work::scan);
            if (test(at)) return at;
            if (++at == size()) at = 0;
        }
        return std::nullopt;
    }
    Index find(Slot owner, Oid relation, std::uint32_t start) const {
        const std::span<Shared<Oid>> oids = oids_[owner];
        return first_where(start, [&](std::uint32_t at) { return oids[at].get() == relation; });
    }
    bool clear(Slot owner, Index index, LockMode mode) {
        if (!index || !modes_[owner][*index].get().has(mode)) return false;
        modes_[owner][*index].edit().remove(mode);
        return true;
    }

    Modulus size_;
    Rows<Shared<Oid>> oids_;
    Rows<Shared<ModeSet>> modes_;
    Slot own_ = 0;
};

const Declared<FastPathDesign> design{{.name = "hashed",
                                       .help = "an array that is probed from the OID",
                                       .position = 4,
                                       .settings = {&fastpath_slots},
                                       .sizes = {{&fastpath_slots, 4}},
                                       .tests = {"fastpath_slots=13 lock_records=compact"}},
                                      {.make = construct<HashedSlots>}};

}

}
