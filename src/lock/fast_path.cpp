// Weak locks do not conflict with each other, so a backend may note them in its own slots, as long
// as a strong locker can find them. The race to close is a weak lock noted just after the strong
// locker has looked.
//
//   A weak locker takes its own latch, reads the strong counter, and notes the lock if it is zero.
//   A strong locker raises the counter, then takes each backend's latch in turn and moves the
//   relation's locks to the main table.
//
// The latch orders the two. If the weak locker has it first, its lock is found. If not, it sees the
// counter. A backend's latch is always taken before a partition's.

#include "pgcontend/lock/fast_path.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

FastPath::FastPath(SharedLocks& shared, Waiter& waiter, LockCounters& counters)
    : shared_(shared), waiter_(waiter), counters_(counters),
      latch_(shared.headers[waiter.slot()].latch),
      slots_(shared.slots ? shared.slots->attach(waiter.slot()) : nullptr) {
    const LatchGuard guard(latch_, waiter_, LatchMode::exclusive, WaitEvent::lock_fast_path);
    shared.headers[waiter.slot()].database.set(database_oid);
}

bool FastPath::try_acquire(const HashedTag& tag, LockMode mode) {
    const Oid relation = tag.tag.relation_oid();
    if (slots_->may_have_room(relation)) {
        const LatchGuard guard(latch_, waiter_, LatchMode::exclusive, WaitEvent::lock_fast_path);
        // Acquiring, so that what a strong locker did before lowering it is visible here.
        if (shared_.strong->of(tag.hash).load(acquiring) != 0) {
            ++counters_.fastpath_diverted;
            return false;
        }
        if (slots_->grant(relation, mode)) {
            ++counters_.fastpath_hits;
            return true;
        }
    }
    ++counters_.fastpath_overflows;
    return false;
}

bool FastPath::Releaser::release(const HashedTag& tag, LockMode mode) {
    if (!std::exchange(latched_, true))
        path_.latch_.acquire(path_.waiter_, LatchMode::exclusive, WaitEvent::lock_fast_path);
    if (path_.slots_->release(tag.tag.relation_oid(), mode)) [[likely]]
        return true;
    let_go();
    path_.shared_.table.refind_and_release(path_.waiter_, tag, mode);
    return false;
}

void FastPath::Releaser::let_go() {
    if (std::exchange(latched_, false)) path_.latch_.release(path_.waiter_, LatchMode::exclusive);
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
    const LatchGuard guard(header.latch, waiter_, LatchMode::exclusive, WaitEvent::lock_fast_path);
    if (header.database.get() != tag.tag.database()) return true;
    const ModeSet modes = slots_->modes_of(owner, tag.tag.relation_oid());
    if (modes.empty()) return true;

    const LatchGuard partition = shared_.table.hold_partition(waiter_, tag.hash);
    for (const LockMode mode : modes) {
        if (!shared_.table.adopt(waiter_, tag, owner, mode)) return false;
        slots_->revoke(owner, tag.tag.relation_oid(), mode);
        ++counters_.fastpath_transfers;
    }
    return true;
}

}
