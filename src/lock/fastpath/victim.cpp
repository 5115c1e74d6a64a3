// Ants Aasma's hybrid: sixteen private slots, backed by an array that all backends share. A small
// transaction touches no line that another backend writes, and a large one borrows pooled room.
//
// The lock that does not fit is the victim. Evicting an older one would gain nothing, since a held
// lock is not looked up again until it is released.
//
// Both levels are under the owner's LWLock, and a strong locker searches both in one hold of it, so
// to the protocol of fast_path.cpp they are one array. A lock never moves between them, and so
// cannot slip past a search. A relation can be in both, if a private slot fell free between two
// requests, but each mode is in only one: a mode that is held is never requested again.
//
// shared_array.hpp has the races between backends in the shared level.

#include "shared_array.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class VictimSlots final : public FastPathSlots {
public:
    VictimSlots(std::unique_ptr<FastPathSlots> private_slots, SharedArray victims, Slot own = 0)
        : private_(std::move(private_slots)), victims_(victims), own_(own) {}

    std::unique_ptr<FastPathSlots> attach(Slot owner) const override {
        return std::make_unique<VictimSlots>(private_->attach(owner), victims_, owner);
    }

    bool grant(Oid relation, LockMode mode) override {
        return private_->grant(relation, mode) || victims_.grant(own_, relation, mode);
    }
    bool release(Oid relation, LockMode mode) override {
        return private_->release(relation, mode) || victims_.release(own_, relation, mode);
    }

    ModeSet modes_of(Slot owner, Oid relation) const override {
        return ModeSet::from_bits(private_->modes_of(owner, relation).bits() |
                                  victims_.modes_of(owner, relation).bits());
    }
    void revoke(Slot owner, Oid relation, LockMode mode) override {
        if (!victims_.release(owner, relation, mode)) private_->revoke(owner, relation, mode);
    }

    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const override {
        private_->list(backends, rows);
        victims_.list(backends, rows);
    }

private:
    std::unique_ptr<FastPathSlots> private_;
    SharedArray victims_;
    Slot own_;
};

// One of each backend's groups is the private one. The pool gets the rest, or one if there are
// none.
std::unique_ptr<WeakLocks> make(Layout& layout, const Settings& settings, std::uint32_t backends) {
    const SharedArray victims(layout, settings,
                              std::max<std::size_t>(fastpath_groups.of(settings) - 1, 1));
    const auto linear = design_named<FastPathDesign>("linear").make(layout, settings, backends);
    return std::make_unique<VictimSlots>(dynamic_cast<FastPathSlots&>(*linear).attach(0), victims);
}

const Declared<FastPathDesign> design{{.name = "victim",
                                       .help = "16 private slots, backed by shared groups",
                                       .position = 6,
                                       .settings = {&fastpath_groups, &fastpath_shared_groups},
                                       .check = refuse_two_sizes,
                                       .sizes = {{&fastpath_shared_groups, 2}},
                                       .tests = {"fastpath_shared_groups=1 lock_table=growing"}},
                                      {.make = make, .shares_slots = true}};

}

}
