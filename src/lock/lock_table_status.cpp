// What monitoring sees of the main table. It takes no lock, so it trusts no link.

#include "pgcontend/lock/lock_table.hpp"

#include <algorithm>
#include <set>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Either table can run out while the other has unused entries, so this is the fuller one's share.
// They are taken to divide the remaining spare memory as they divide what is in use.
LockTableFill LockTable::fill() const {
    const ElementPool& locks = locks_.pool();
    const ElementPool& proclocks = proclocks_.pool();
    LockTableFill fill{locks.in_use(), proclocks.in_use()};
    const std::size_t bytes =
        fill.locks * locks.element_bytes() + fill.proclocks * proclocks.element_bytes();
    if (bytes == 0) return fill;

    const double growth = static_cast<double>(spare_.bytes_left()) / static_cast<double>(bytes);
    const auto share = [growth](std::uint64_t in_use, const ElementPool& pool) {
        const auto used = static_cast<double>(in_use);
        return std::min(1.0, used / (static_cast<double>(pool.size()) + used * growth));
    };
    fill.share = std::max(share(fill.locks, locks), share(fill.proclocks, proclocks));
    return fill;
}

std::vector<LockStatus> LockTable::contested() const {
    std::vector<LockStatus> rows;
    std::set<const Lock*> seen;
    for (const LockWait& any : waits_) {
        const ProcLock* const awaited = any.proclock.peek(segment_);
        const Lock* const lock = awaited != nullptr ? awaited->lock.peek(segment_) : nullptr;
        if (lock == nullptr || !seen.insert(lock).second) continue;
        const LockTag tag = lock->tag.peek();
        // A list that changes under us, or is damaged, may lead in a circle.
        std::size_t steps_left = 2 * std::size_t{backends()};
        for (const ProcLock* holder = lock->proclocks.peek_first(segment_);
             holder != nullptr && steps_left > 0;
             holder = holder->in_lock.next.peek(segment_), --steps_left)
            for (const LockMode mode : holder->held.peek())
                rows.push_back({tag, holder->slot.peek(), mode});
        for (const LockWait* wait = lock->queue.peek_first(segment_);
             wait != nullptr && steps_left > 0;
             wait = wait->in_queue.next.peek(segment_), --steps_left)
            if (const LockMode mode = wait->mode.peek();
                std::ranges::count(all_lock_modes, mode) != 0)
                rows.push_back({tag, slot_of(*wait), mode, false});
    }
    std::erase_if(rows, [this](const LockStatus& row) { return row.slot >= backends(); });
    return rows;
}

void LockTable::list(std::vector<LockStatus>& rows) const {
    // A list that changes under us, or is damaged, may lead in a circle.
    std::size_t steps_left = (proclocks_.pool().preallocated_bytes() + spare_.bytes_taken()) /
                             proclocks_.pool().element_bytes();

    for (Slot slot = 0; slot < backends(); ++slot) {
        const ProcLock* const awaited = waits_[slot].proclock.peek(segment_);
        const LockMode awaited_mode = waits_[slot].mode.peek();
        for (const ProcLockList& list : backend_lists_[slot]) {
            for (const ProcLock* proclock = list.peek_first(segment_);
                 proclock != nullptr && proclock->slot.peek() == slot && steps_left > 0;
                 proclock = proclock->in_backend.next.peek(segment_), --steps_left) {
                const Lock* const lock = proclock->lock.peek(segment_);
                const LockTag tag = lock != nullptr ? lock->tag.peek() : LockTag{};
                if (lock == nullptr || name(tag.type).empty()) break;
                for (const LockMode mode : proclock->held.peek())
                    rows.push_back({tag, slot, mode});
                if (proclock == awaited && std::ranges::count(all_lock_modes, awaited_mode) != 0)
                    rows.push_back({tag, slot, awaited_mode, false});
            }
        }
    }
}

}
