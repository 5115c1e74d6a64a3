// Weak locks do not conflict with each other, so a backend may note them in its own slots, as long
// as a strong locker can find them. The race to close is a weak lock noted just after the strong
// locker has looked.
//
//   A weak locker takes its own LWLock, reads the strong counter, and notes the lock if it is zero.
//   A strong locker raises the counter, then takes each backend's LWLock in turn and moves the
//   relation's locks to the main table.
//
// The LWLock orders the two. If the weak locker has it first, its lock is found. If not, it sees
// the counter. A backend's LWLock is always taken before a partition's.

#include "fastpath/slots.hpp"
#include "pgcontend/lock/shared_locks.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class FastPath final : public WeakPath {
public:
    FastPath(SharedLocks& shared, const FastPathSlots& slots, Waiter& waiter,
             LockCounters& counters);

    bool try_acquire(LocalLock& local, bool has_parent) override;
    bool release(LocalLock& local) override;
    void end_releases() override;
    bool close(const HashedTag& tag) override;
    void reopen(const HashedTag& tag) override;

private:
    bool transfer_from(Slot owner, const HashedTag& tag);

    SharedLocks& shared_;
    Waiter& waiter_;
    LockCounters& counters_;
    LWLock& lwlock_;
    std::unique_ptr<FastPathSlots> slots_;
    bool is_releasing_ = false; // In a series of releases, for all of which it holds lwlock_.
};

FastPath::FastPath(SharedLocks& shared, const FastPathSlots& slots, Waiter& waiter,
                   LockCounters& counters)
    : WeakPath(false), shared_(shared), waiter_(waiter), counters_(counters),
      lwlock_(shared.headers[waiter.slot()].lwlock), slots_(slots.attach(waiter.slot())) {
    const LWLockGuard guard(lwlock_, waiter_, LWLockMode::exclusive, "LWLock:LockFastPath"_wait);
    shared.headers[waiter.slot()].database.set(database_oid);
}

bool FastPath::try_acquire(LocalLock& local, bool) {
    local.hash_tag();
    const HashedTag& tag = local.tag;
    const Oid relation = tag.tag.relation_oid();
    if (slots_->may_have_room(relation)) {
        const LWLockGuard guard(lwlock_, waiter_, LWLockMode::exclusive,
                                "LWLock:LockFastPath"_wait);
        // Acquiring, so that what a strong locker did before lowering it is visible here.
        if (shared_.strong->of(tag.hash).load(acquiring) != 0) {
            ++counters_.fastpath_diverted;
            return false;
        }
        if (slots_->grant(relation, local.mode)) {
            ++counters_.fastpath_hits;
            return true;
        }
    }
    ++counters_.fastpath_overflows;
    return false;
}

bool FastPath::release(LocalLock& local) {
    if (!std::exchange(is_releasing_, true))
        lwlock_.acquire(waiter_, LWLockMode::exclusive, "LWLock:LockFastPath"_wait);
    if (slots_->release(local.tag.tag.relation_oid(), local.mode)) [[likely]]
        return true;
    end_releases();
    shared_.table.refind_and_release(waiter_, local.tag, local.mode);
    return false;
}

void FastPath::end_releases() {
    if (std::exchange(is_releasing_, false)) lwlock_.release(waiter_, LWLockMode::exclusive);
}

// FastPathTransferRelationLocks. Visits unused slots too, so its cost follows max_connections.
bool FastPath::close(const HashedTag& tag) {
    shared_.strong->count(waiter_, tag.hash, +1);
    for (Slot owner = 0; owner < shared_.headers.size(); ++owner)
        if (!transfer_from(owner, tag)) return false;
    return true;
}

void FastPath::reopen(const HashedTag& tag) {
    shared_.strong->count(waiter_, tag.hash, -1);
}

bool FastPath::transfer_from(Slot owner, const HashedTag& tag) {
    FastPathHeader& header = shared_.headers[owner];
    const LWLockGuard guard(header.lwlock, waiter_, LWLockMode::exclusive,
                            "LWLock:LockFastPath"_wait);
    if (header.database.get() != tag.tag.database()) return true;
    const ModeSet modes = slots_->modes_of(owner, tag.tag.relation_oid());
    if (modes.empty()) return true;

    const LWLockGuard partition = shared_.table.hold_partition(waiter_, tag.hash);
    for (const LockMode mode : modes) {
        if (!shared_.table.adopt(waiter_, tag, owner, mode)) return false;
        slots_->revoke(owner, tag.tag.relation_oid(), mode);
        ++counters_.fastpath_transfers;
    }
    return true;
}

}

std::unique_ptr<WeakPath> FastPathSlots::connect(SharedLocks& shared, Waiter& waiter,
                                                 LockCounters& counters) const {
    return std::make_unique<FastPath>(shared, *this, waiter, counters);
}

}
