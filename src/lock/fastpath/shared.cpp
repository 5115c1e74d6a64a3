// Ants Aasma's idea: one array for all backends, so that a backend with thousands of locks can use
// the slots that the others leave empty. The price is a compare-and-swap for each lock, on a cache
// line that other backends write.
//
// The race with a strong locker is closed as in fast_path.cpp. Where a backend's lock would lie
// depends only on the backend and the OID, and the entry is claimed under that backend's LWLock,
// after the strong counter was read. The strong locker raises the counter, then takes each
// backend's LWLock and searches that one group. If the weak locker had the LWLock first, its entry
// is there; if not, it sees the counter. The LWLock cannot be skipped for a backend whose entry is
// absent, since that backend may have read the counter and not yet claimed.
//
// shared_array.hpp has the races between backends within a group.

#include "shared_array.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class SharedSlots final : public FastPathSlots {
public:
    SharedSlots(Layout& layout, const Settings& settings, std::uint32_t /*backends*/)
        : array_(layout, settings, fastpath_groups.of(settings)) {}

    std::unique_ptr<FastPathSlots> attach(Slot owner) const override {
        auto attached = std::make_unique<SharedSlots>(*this);
        attached->own_ = owner;
        return attached;
    }

    bool grant(Oid relation, LockMode mode) override { return array_.grant(own_, relation, mode); }
    bool release(Oid relation, LockMode mode) override {
        return array_.release(own_, relation, mode);
    }

    ModeSet modes_of(Slot owner, Oid relation) const override {
        return array_.modes_of(owner, relation);
    }
    void revoke(Slot owner, Oid relation, LockMode mode) override {
        array_.release(owner, relation, mode);
    }

    void list(std::uint32_t backends, std::vector<LockStatus>& rows) const override {
        array_.list(backends, rows);
    }

private:
    SharedArray array_;
    Slot own_ = 0;
};

const Declared<FastPathDesign> design{{.name = "shared",
                                       .help = "groups that all backends share",
                                       .position = 5,
                                       .settings = {&fastpath_groups, &fastpath_shared_groups},
                                       .check = refuse_two_sizes,
                                       .sizes = {{&fastpath_shared_groups, 2}},
                                       .tests = {"fastpath_shared_groups=2"}},
                                      {.make = construct<SharedSlots>, .shares_slots = true}};

}

}
