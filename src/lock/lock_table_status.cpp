// What an onlooker sees of the main table. It takes no latch, so it trusts no link.

#include "pgcontend/lock/lock_table.hpp"

#include <algorithm>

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
