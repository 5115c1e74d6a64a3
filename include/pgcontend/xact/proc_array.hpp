#pragma once

#include "pgcontend/lwlock/lwlock.hpp"
#include "pgcontend/shmem/layout.hpp"
#include "pgcontend/xact/counters.hpp"
#include "pgcontend/xact/xid.hpp"

#include <array>
#include <span>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Which transactions are running, as in PostgreSQL 14 and later. proc_array.cpp has the protocols.
class ProcArray {
public:
    static constexpr std::uint32_t max_cached_subxids = 64;

    // A backend's latest snapshot, with what decides whether it can serve again.
    struct KeptSnapshot : MvccSnapshot {
        std::uint64_t completions = UINT64_MAX;
    };

    ProcArray(Layout& layout, std::uint32_t backends);

    // GetNewTransactionId. `subxids` counts the backend's live subtransaction ids with this one, so
    // it is zero for a transaction's own.
    Xid assign(Waiter& waiter, std::uint32_t subxids);
    // After a rollback to a savepoint, which leaves `subxids`.
    void forget_subxids(Waiter& waiter, std::uint32_t subxids, Xid latest);
    // ProcArrayEndTransaction, for one that has an id. `latest` is the last that it was given.
    void end_transaction(Waiter& waiter, Xid latest, XactCounters& counters);

    // GetSnapshotData. False if the last one could be reused.
    bool take_snapshot(Waiter& waiter, KeptSnapshot& snapshot);
    void drop_snapshot(Slot slot) { procs_[slot].xmin.store(0, relaxed); }
    // The xmin of the backend's oldest snapshot. Zero if it has none.
    Xid xmin_of(Slot slot) const { return procs_[slot].xmin.load(relaxed); }

    // TransactionIdIsInProgress, for a top-level id.
    bool is_in_progress(Waiter& waiter, Xid id);
    // MinimumActiveBackends: whether so many others have an id, and await no heavyweight lock.
    bool has_active_writers(const Waiter& waiter, std::uint32_t least) const;

    bool is_idle() const;

private:
    struct Control {
        PaddedLWLock xid_gen;
        PaddedLWLock lwlock;
        // One line, which assignment, commit and snapshots all use: TransamVariables.
        alignas(padded_line_bytes) Atomic<Xid> last_assigned; // Under xid_gen.
        Atomic<Xid> latest_completed;                         // Under lwlock, like the next.
        Atomic<std::uint64_t> completions;
        alignas(padded_line_bytes) Atomic<std::uint32_t> group_first; // A slot plus one.
    };

    static constexpr auto control_members = std::to_array<Member>({
        {offsetof(Control, xid_gen), "the XidGen lock"},
        {offsetof(Control, lwlock), "the ProcArray lock"},
        {offsetof(Control, last_assigned), "next id"},
        {offsetof(Control, latest_completed), "latest completed id"},
        {offsetof(Control, group_first), "the list for group clearing"},
    });

    // This layer's part of PGPROC.
    struct alignas(cache_line_bytes) Proc {
        Atomic<Xid> xmin;
        Atomic<std::uint32_t> group_next;
        Atomic<Xid> group_latest; // Zero once the leader has ended its transaction.
        std::array<Atomic<Xid>, max_cached_subxids> subxids;
    };

    template <class Visit>
    void scan_ids(Visit visit) const;
    void clear(Slot slot, Xid latest);
    void complete(Xid latest);
    void end_in_group(Waiter& waiter, Xid latest);

    Control* control_;
    std::span<Proc> procs_;
    // Dense, so that a snapshot reads few lines, and each commit disturbs its neighbours'.
    std::span<Atomic<Xid>> ids_;
    std::span<Atomic<std::uint16_t>> subxid_counts_;
};

}
