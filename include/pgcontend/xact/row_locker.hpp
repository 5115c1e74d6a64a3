#pragma once

#include "pgcontend/buffer/buffer_manager.hpp"
#include "pgcontend/xact/transaction_state.hpp"

#include <optional>
#include <vector>

namespace pgcontend {

struct RowRequest {
    RowMode mode = RowMode::update;
    RowChange change = RowChange::none;
    WaitPolicy wait = WaitPolicy::block;
    bool follows_updates = false; // As SELECT FOR does, and so a foreign key's check.
    // The row's page, which the caller has pinned.
    BufferId buffer = 0;
    PageTag page = {};
};

struct RowResult {
    enum class Status : std::uint8_t {
        locked,
        moved,   // A committed update superseded that version.
        deleted, // A committed deletion followed it, sooner or later.
        failed,  // `not_available` if the wait policy forbade a wait.
    };

    Status status;
    LockResult failure = LockResult::granted;
};

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's row locks. row_locker.cpp has the protocol. Each call takes a row that the caller
// has entered. After a failure the caller must roll back, unless it is `not_available`.
class RowLocker {
public:
    RowLocker(SharedXact& shared, TransactionState& xact, LockManager& locks,
              BufferManager& buffers, Waiter& waiter, XactCounters& counters);

    RowEntry* enter(RowTag tag) { return table_.enter(waiter_, tag); }
    void leave(RowEntry& row) { table_.leave(waiter_, row); }
    // The version that a statement would see if it began now.
    std::uint32_t visible_version(RowEntry& row);

    // heap_update, heap_delete or heap_lock_tuple.
    RowResult attempt(RowEntry& row, std::uint32_t version, const RowRequest& request);
    // heapam_tuple_lock under READ COMMITTED, after `version` has moved: locks the newest, and says
    // which that is. It changes nothing, and never gives `moved`.
    RowResult lock_newest(RowEntry& row, std::uint32_t& version, RowRequest request);
    // What a unique index makes an inserter do: waits until no other transaction is changing the
    // row. Gives `moved` or `deleted` if one has committed since `version`.
    RowResult await_changes(RowEntry& row, std::uint32_t version, WaitPolicy wait);
    // heap_insert, of a row that nobody else can want.
    LockResult insert_fresh(const RowRequest& request);

    // Takes off the stamps made since mark() gave `mark`. A commit makes their changes the row's.
    std::size_t mark() const { return stamped_.size(); }
    void settle(std::size_t mark, Ending ending);

private:
    struct Obstacle {
        Xid id = 0; // Zero: only the tuple lock's queue.
        Xid top_id = 0;
        bool queues = false; // For the tuple lock.
        bool is_updating = false;
        bool heeds_policy = true;
        Xid youngest_rival = 0; // Of all that conflict on this version now, as `id` is the oldest.
        Xid updater = 0;        // Zero if the update is committed already.
    };

    // One attempt's way through the protocol.
    struct Progress {
        bool has_tuple_lock = false;
        bool has_awaited_updater = false;
        Xid updater = 0; // If it rolls back, the version that was to be followed is dead.
        Xid last_awaited = 0;
        // A wait is for the MultiXact as it was found, and not for those who have joined it since.
        Xid awaits_up_to = 0;

        bool awaits(Xid id) const { return awaits_up_to != 0 && !precedes(awaits_up_to, id); }
    };

    // Either the attempt's result, or what it must wait for. Neither: it needs an id first.
    struct Finding {
        std::optional<RowResult> result = {};
        std::optional<Obstacle> obstacle = {};
    };

    struct Survey;

    Finding examine(RowEntry& row, std::uint32_t version, const RowRequest& request,
                    const Progress& progress);
    Survey survey(const RowState& state, std::uint32_t version, RowMode mode) const;
    void add_stamp(RowEntry& row, std::uint32_t version, const RowRequest& request,
                   const Survey& found);
    void create_multixact(std::uint64_t members_hash, std::uint32_t members);
    LockResult await(const Obstacle& obstacle, bool nowait, Xid& last_awaited);

    RowTable& table_;
    SharedXact::MultiXacts& multixacts_;
    TransactionState& xact_;
    LockManager& locks_;
    BufferManager& buffers_;
    Waiter& waiter_;
    XactCounters& counters_;
    std::uint32_t first_stamp_;
    std::vector<RowEntry*> stamped_; // The row of each of this backend's stamps.
    std::vector<std::uint64_t> known_multixacts_;
};

}
