#pragma once

#include "heap.hpp"
#include "table_commands.hpp"

#include <functional>

namespace pgcontend::spec {

// One backend's way to tuples, as PostgreSQL's table access method is: snapshots, row locks, unique
// checks and what a rollback undoes. It throws SqlError and InputError.
class HeapAccess {
public:
    HeapAccess(Session& session, SharedHeaps& heaps, Jitter& jitter)
        : session_(session), heaps_(heaps), jitter_(jitter) {}

    Isolation isolation() const { return isolation_; }
    void set_isolation(Isolation isolation) { isolation_ = isolation; }
    bool has_snapshot() const { return first_snapshot_.has_value(); }
    // GetTransactionSnapshot, and GetLatestSnapshot.
    MvccSnapshot transaction_snapshot();
    MvccSnapshot latest_snapshot();
    std::vector<Tuple*> visible(Heap& heap, const MvccSnapshot& snapshot);
    bool is_own(const Writer& writer) const;

    // Locks the tuple, and makes the change that `request` names. If it has moved, READ COMMITTED
    // instead locks the newest version and changes nothing. Returns the version that is locked, or
    // null if the row is deleted or skipped.
    Tuple* lock(Heap& heap, Tuple& tuple, RowRequest request);
    // These follow a lock() that made the change.
    Tuple& update(Heap& heap, Tuple& old, Row values);
    void remove(Tuple& tuple);
    Tuple& insert(Heap& heap, Row values);

    void on_rollback(std::function<void()> undo) { undo_.push_back(std::move(undo)); }
    std::size_t mark() const { return undo_.size(); }
    void undo_to(std::size_t mark);
    void end_transaction();
    // Gives the kernel back the rows of each table that `is_gone`.
    void forget_tables(const std::function<bool(Oid)>& is_gone);

private:
    bool keeps_snapshot() const { return isolation_ >= Isolation::repeatable_read; }
    bool is_running(const Writer& writer);
    void claim_serializable();
    Tuple& add(Heap& heap, Tuple tuple, Tuple* predecessor);
    void check_unique(const Heap& heap, const Tuple& tuple);
    std::optional<Writer> find_rival(const Heap& heap, const Tuple& tuple);

    Session& session_;
    SharedHeaps& heaps_;
    Jitter& jitter_;
    Isolation isolation_ = Isolation::read_committed;
    std::optional<MvccSnapshot> first_snapshot_;
    std::vector<std::function<void()>> undo_;
};

}
