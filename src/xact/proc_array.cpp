// A snapshot must not miss a running transaction that is older than one which it sees as ended. So
//
//   1. an id is in the array before XidGen is released, and therefore before any later one exists;
//   2. it leaves only under the exclusive ProcArray lock, which a snapshot holds shared.
//
// Many commits at once would queue for that lock one by one. Instead, each that is refused joins a
// list, and whoever found the list empty ends them all in one hold.
#include "pgcontend/xact/proc_array.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {
namespace {

constexpr Xid first_normal_id = 3;

}

ProcArray::ProcArray(Layout& layout, std::uint32_t backends)
    : control_(layout.take_one<Control>("transactions", {"the ProcArray", control_members})),
      procs_(layout.take<Proc>("transactions", backends,
                               {"the backends' xmin and subtransaction ids"})),
      ids_(layout.take<Atomic<Xid>>("transactions", backends, {"the ProcArray's transaction ids"})),
      subxid_counts_(layout.take<Atomic<std::uint16_t>>("transactions", backends)) {}

Xid ProcArray::assign(Waiter& waiter, std::uint32_t subxids) {
    charge(Work::routine);
    const Slot slot = waiter.slot();
    const LWLockGuard guard(control_->xid_gen, waiter, LWLockMode::exclusive, "LWLock:XidGen"_wait);
    const Xid id = std::max(control_->last_assigned.load(relaxed) + 1, first_normal_id);
    control_->last_assigned.store(id, relaxed);
    if (subxids == 0) {
        ids_[slot].store(id, relaxed);
    } else if (subxids <= max_cached_subxids) {
        procs_[slot].subxids[subxids - 1].store(id, relaxed);
        subxid_counts_[slot].store(static_cast<std::uint16_t>(subxids), releasing);
    }
    return id;
}

// XidCacheRemoveRunningXids.
void ProcArray::forget_subxids(Waiter& waiter, std::uint32_t subxids, Xid latest) {
    const LWLockGuard guard(control_->lwlock, waiter, LWLockMode::exclusive,
                            "LWLock:ProcArray"_wait);
    subxid_counts_[waiter.slot()].store(
        static_cast<std::uint16_t>(std::min(subxids, max_cached_subxids)), relaxed);
    complete(latest);
}

void ProcArray::end_transaction(Waiter& waiter, Xid latest, XactCounters& counters) {
    charge(Work::routine);
    if (!control_->lwlock.try_acquire(waiter, LWLockMode::exclusive, "LWLock:ProcArray"_wait)) {
        ++counters.group_clears;
        return end_in_group(waiter, latest);
    }
    clear(waiter.slot(), latest);
    control_->lwlock.release(waiter, LWLockMode::exclusive);
}

// ProcArrayGroupClearXid.
void ProcArray::end_in_group(Waiter& waiter, Xid latest) {
    Proc& own = procs_[waiter.slot()];
    own.group_latest.store(latest, relaxed);
    std::uint32_t next = control_->group_first.load(relaxed);
    do
        own.group_next.store(next, relaxed);
    while (!control_->group_first.compare_exchange(next, waiter.slot() + 1, acquiring_releasing));

    if (next != 0) {
        const TimedWait wait(waiter, "IPC:ProcarrayGroupUpdate"_wait);
        park(waiter.own().semaphore);
        ensure(own.group_latest.load(acquiring) == 0, "a follower was woken before its turn");
        return;
    }

    // The list is taken only once the lock is held, so that it has grown for as long as it could.
    control_->lwlock.acquire(waiter, LWLockMode::exclusive, "LWLock:ProcArray"_wait);
    const std::uint32_t first = control_->group_first.exchange(0, acquiring_releasing);
    for (next = first; next != 0; next = procs_[next - 1].group_next.load(relaxed))
        clear(next - 1, procs_[next - 1].group_latest.load(relaxed));
    control_->lwlock.release(waiter, LWLockMode::exclusive);

    for (next = first; next != 0;) {
        const Slot member = next - 1;
        // The link is read first, since a member that is let go may join the next group.
        next = procs_[member].group_next.load(relaxed);
        procs_[member].group_latest.store(0, releasing);
        if (member != waiter.slot()) unpark(waiter.slots()[member].semaphore);
    }
}

void ProcArray::clear(Slot slot, Xid latest) {
    ids_[slot].store(0, relaxed);
    procs_[slot].xmin.store(0, relaxed);
    if (subxid_counts_[slot].load(relaxed) != 0) subxid_counts_[slot].store(0, relaxed);
    complete(latest);
}

void ProcArray::complete(Xid latest) {
    if (precedes(control_->latest_completed.load(relaxed), latest))
        control_->latest_completed.store(latest, relaxed);
    control_->completions.store(control_->completions.load(relaxed) + 1, relaxed);
}

// Calls `visit` with each slot that has an id, until it returns false. A line of ids is one access.
template <class Visit>
void ProcArray::scan_ids(Visit visit) const {
    constexpr std::size_t per_line = cache_line_bytes / sizeof(Xid);
    for (Slot slot = 0; slot < ids_.size(); ++slot) {
        if (slot % per_line == 0) {
            const std::size_t count = std::min(per_line, ids_.size() - slot);
            touch(&ids_[slot], count * sizeof(Xid), Access::racy_read);
            charge(Work::scan, count);
        }
        if (const Xid id = ids_[slot].peek(); id != 0 && !visit(slot, id)) return;
    }
}

bool ProcArray::take_snapshot(Waiter& waiter, KeptSnapshot& snapshot) {
    charge(Work::routine);
    const LWLockGuard guard(control_->lwlock, waiter, LWLockMode::shared, "LWLock:ProcArray"_wait);
    const std::uint64_t completions = control_->completions.load(relaxed);
    const bool is_stale = std::exchange(snapshot.completions, completions) != completions;
    if (is_stale) {
        snapshot.xmin = snapshot.xmax = control_->latest_completed.load(relaxed) + 1;
        snapshot.running.clear();
        std::size_t lines_read = 0; // Of the counts.
        scan_ids([&](Slot slot, Xid id) {
            if (!precedes(id, snapshot.xmax)) return true;
            if (precedes(id, snapshot.xmin)) snapshot.xmin = id;
            if (slot == waiter.slot()) return true;
            snapshot.running.push_back(id);
            const std::size_t line = slot * sizeof(std::uint16_t) / cache_line_bytes + 1;
            if (std::exchange(lines_read, line) != line)
                touch(&subxid_counts_[slot], sizeof(std::uint16_t), Access::racy_read);
            for (std::uint16_t left = subxid_counts_[slot].peek(); left > 0; --left)
                snapshot.running.push_back(procs_[slot].subxids[left - 1].load(relaxed));
            return true;
        });
    }
    if (Atomic<Xid>& xmin = procs_[waiter.slot()].xmin; xmin.peek() == 0)
        xmin.store(snapshot.xmin, relaxed);
    return is_stale;
}

bool ProcArray::is_in_progress(Waiter& waiter, Xid id) {
    charge(Work::routine);
    const LWLockGuard guard(control_->lwlock, waiter, LWLockMode::shared, "LWLock:ProcArray"_wait);
    bool is_running = precedes(control_->latest_completed.load(relaxed), id);
    if (!is_running) scan_ids([&](Slot, Xid other) { return !(is_running = other == id); });
    return is_running;
}

bool ProcArray::has_active_writers(const Waiter& waiter, std::uint32_t least) const {
    std::uint32_t found = 0;
    scan_ids([&](Slot slot, Xid) {
        if (slot != waiter.slot() && name(snapshot(waiter.slots()[slot].event)).type != "Lock")
            ++found;
        return found < least;
    });
    return found >= least;
}

bool ProcArray::is_idle() const {
    return control_->lwlock.is_idle() && control_->xid_gen.is_idle() &&
           std::ranges::all_of(ids_, [](const Atomic<Xid>& id) { return id.peek() == 0; });
}

}
