// A rollback wipes its ids off the tuples before the kernel ends them. So an id that a tuple still
// bears, and that is not running, has committed.
#include "heap_access.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

[[noreturn]] void refuse_more_rows() {
    throw InputError("the rows and their locks pass the limits in docs/spec.md; use fewer");
}

}

MvccSnapshot HeapAccess::latest_snapshot() {
    MvccSnapshot snapshot = session_.xact.take_snapshot();
    session_.xact.drop_snapshot();
    return snapshot;
}

MvccSnapshot HeapAccess::transaction_snapshot() {
    if (!first_snapshot_) return first_snapshot_.emplace(latest_snapshot());
    return keeps_snapshot() ? *first_snapshot_ : latest_snapshot();
}

bool HeapAccess::is_own(const Writer& writer) const {
    return writer && writer.top_id == session_.xact.top_id();
}

bool HeapAccess::is_running(const Writer& writer) {
    return writer && !is_own(writer) && session_.xact.is_in_progress(writer.top_id);
}

// Serializable transactions can fail only through each other, so alone they are REPEATABLE READ.
void HeapAccess::claim_serializable() {
    if (isolation_ != Isolation::serializable) return;
    const Slot slot = session_.waiter.slot();
    if (heaps_.serializable.value_or(slot) != slot)
        throw InputError("only one session may use rows under SERIALIZABLE, since predicate locks "
                         "are not simulated");
    heaps_.serializable = slot;
}

std::vector<Tuple*> HeapAccess::visible(Heap& heap, const MvccSnapshot& snapshot) {
    claim_serializable();
    const auto sees = [&](const Writer& writer) {
        return writer && (is_own(writer) || !snapshot.counts_as_running(writer.top_id));
    };
    std::vector<Tuple*> found;
    for (Tuple& tuple : heap.tuples)
        if (sees(tuple.creator) && !sees(tuple.superseder)) found.push_back(&tuple);
    return found;
}

Tuple* HeapAccess::lock(Heap& heap, Tuple& tuple, RowRequest request) {
    using enum RowResult::Status;
    request.page = PageTag::of(heap.oid, 0);
    const PinResult pin = session_.buffers.pin(request.page);
    if (pin.status != PinResult::Status::pinned)
        throw InputError("the settings leave no buffer for the table's page");
    request.buffer = pin.buffer;
    std::uint32_t version = tuple.version;
    jitter_.delay();
    RowResult result = session_.rows.attempt(*tuple.row, version, request);
    if (result.status == moved && !keeps_snapshot()) {
        jitter_.delay();
        result = session_.rows.lock_newest(*tuple.row, version, request);
    }
    session_.buffers.unpin(pin.buffer);

    if (result.status == locked) {
        Tuple* newest = &tuple;
        while (newest->version != version)
            newest = newest->successor;
        return newest;
    }
    if (result.failure == LockResult::out_of_shared_memory) refuse_more_rows();
    if (result.failure != LockResult::not_available)
        require_granted(session_.locks, result.failure);
    else if (request.wait == WaitPolicy::nowait)
        throw SqlError{fmt::format("could not obtain lock on row in relation \"{}\"", heap.name)};
    if (result.status == failed || !keeps_snapshot()) return nullptr;
    const bool names_deletion = request.change != RowChange::none && tuple.successor == nullptr;
    throw SqlError{fmt::format("could not serialize access due to concurrent {}",
                               names_deletion ? "delete" : "update")};
}

Tuple& HeapAccess::insert(Heap& heap, Row values) {
    claim_serializable();
    const Writer writer = current_writer(session_);
    RowEntry* const row =
        session_.rows.enter({heap.oid, static_cast<std::uint32_t>(heap.tuples.size())});
    if (row == nullptr) refuse_more_rows();
    return add(heap, {std::move(values), row, 0, writer}, nullptr);
}

Tuple& HeapAccess::update(Heap& heap, Tuple& old, Row values) {
    remove(old);
    return add(heap, {std::move(values), old.row, old.version + 1, old.superseder}, &old);
}

void HeapAccess::remove(Tuple& tuple) {
    tuple.superseder = current_writer(session_);
    on_rollback([&tuple] {
        tuple.superseder = {};
        tuple.successor = nullptr;
    });
}

Tuple& HeapAccess::add(Heap& heap, Tuple tuple, Tuple* predecessor) {
    Tuple& added = heap.add(std::move(tuple), predecessor);
    if (predecessor != nullptr) predecessor->successor = &added;
    on_rollback([&added] { added.creator = {}; });
    heap.check_size();
    for (; added.indexed < heap.indexes.size(); ++added.indexed)
        if (heap.indexes[added.indexed].is_unique) check_unique(heap, added);
    return added;
}

// _bt_doinsert, for the next index that lacks the tuple: it searches again after each wait.
void HeapAccess::check_unique(const Heap& heap, const Tuple& tuple) {
    Xid last_awaited = 0;
    jitter_.delay();
    while (const std::optional<Writer> rival = find_rival(heap, tuple)) {
        if (!*rival)
            throw SqlError{fmt::format("duplicate key value violates unique constraint \"{}\"",
                                       heap.indexes[tuple.indexed].name)};
        await_writer(session_, *rival, last_awaited);
    }
}

// Searches as under SnapshotDirty. The writer is none if the duplicate is certain.
std::optional<Writer> HeapAccess::find_rival(const Heap& heap, const Tuple& tuple) {
    for (std::size_t place = 0; place < heap.tuples.size(); ++place) {
        const Tuple& other = heap.tuples[place];
        if (other.indexed <= tuple.indexed || !other.creator ||
            !heap.indexes[tuple.indexed].has_same_key(tuple.values, other.values))
            continue;
        if (is_running(other.creator)) return other.creator;
        if (!other.superseder || is_running(other.superseder)) return other.superseder;
    }
    return std::nullopt;
}

void HeapAccess::undo_to(std::size_t mark) {
    for (; undo_.size() > mark; undo_.pop_back())
        undo_.back()();
}

void HeapAccess::end_transaction() {
    undo_.clear();
    first_snapshot_.reset();
    isolation_ = Isolation::read_committed;
}

// The kernel numbers a row's versions only while it is entered, so each stays so until now.
void HeapAccess::forget_tables(const std::function<bool(Oid)>& is_gone) {
    std::vector<RowEntry*> rows;
    std::erase_if(heaps_.by_table, [&](const auto& table) {
        if (!is_gone(table.first)) return false;
        for (const Tuple& tuple : table.second.tuples)
            if (tuple.version == 0) rows.push_back(tuple.row);
        return true;
    });
    for (RowEntry* const row : rows)
        session_.rows.leave(*row);
}

}
