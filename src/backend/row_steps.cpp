// The interpreter's row steps: what the executor does with the row locker under READ COMMITTED.
#include "page_choice.hpp"
#include "pgcontend/backend/interpreter.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {
namespace {

using Action = step::Row::Action;
using Status = RowResult::Status;

std::uint32_t page_of(const Relation& table, std::uint64_t row) {
    constexpr std::uint64_t usual_rows_per_page = 50;
    const std::uint64_t pages = std::max(table.pages, 1U);
    const std::uint64_t per_page =
        table.rows > 0 ? (table.rows + pages - 1) / pages : usual_rows_per_page;
    return static_cast<std::uint32_t>(row / per_page % pages);
}

RowRequest changing(RowRequest request, RowChange change) {
    request.change = change;
    return request;
}

// ExecLockRows, ExecUpdate and ExecDelete. The recheck of a row that has moved always passes.
RowResult lock_or_change(RowLocker& rows, RowEntry& row, const RowRequest& request) {
    std::uint32_t version = rows.visible_version(row);
    RowResult result = rows.attempt(row, version, request);
    if (result.status != Status::moved) return result;
    result = rows.lock_newest(row, version, request);
    if (result.status != Status::locked || request.change == RowChange::none) return result;
    return rows.attempt(row, version, request);
}

// ExecOnConflictUpdate, which starts over whenever the row moves.
RowResult upsert(RowLocker& rows, RowEntry& row, const RowRequest& request) {
    for (;;) {
        RowResult result = rows.await_changes(row, rows.visible_version(row), WaitPolicy::block);
        if (result.status == Status::failed) return result;
        const std::uint32_t version = rows.visible_version(row);
        result = rows.attempt(row, version, request);
        if (result.status == Status::failed) return result;
        if (result.status == Status::locked)
            return rows.attempt(row, version, changing(request, RowChange::update));
    }
}

// _bt_doinsert. `moved` means that another transaction has committed the key first.
RowResult insert_unique(RowLocker& rows, RowEntry& row, RowRequest request) {
    request.wait = WaitPolicy::block;
    for (;;) {
        const std::uint32_t version = rows.visible_version(row);
        RowResult result = rows.await_changes(row, version, WaitPolicy::block);
        if (result.status == Status::locked) result = rows.attempt(row, version, request);
        if (result.status != Status::deleted) return result;
    }
}

// A job that another has finished is gone, and the next one has its place.
RowResult take_job(RowLocker& rows, RowEntry& row, RowRequest request) {
    request.follows_updates = true;
    RowResult result{Status::deleted};
    while (result.status == Status::deleted)
        result = lock_or_change(rows, row, request);
    if (result.status != Status::locked) return result;
    return rows.attempt(row, rows.visible_version(row), changing(request, RowChange::update));
}

RowResult act(Action action, RowLocker& rows, RowEntry& row, RowRequest request) {
    switch (action) {
    case Action::lock:
        request.follows_updates = true;
        return lock_or_change(rows, row, request);
    case Action::update:
        return lock_or_change(rows, row, changing(request, RowChange::update));
    case Action::upsert:
        return upsert(rows, row, request);
    case Action::remove:
        return lock_or_change(rows, row, changing(request, RowChange::remove));
    case Action::insert:
        return insert_unique(rows, row, changing(request, RowChange::insert));
    case Action::dequeue:
        break;
    }
    return take_job(rows, row, request);
}

WaitCount row_waits_in(const WaitCounters& waits) {
    WaitCount sum = waits[static_cast<std::size_t>("Lock:tuple"_wait)];
    return sum += waits[static_cast<std::size_t>("Lock:transactionid"_wait)];
}

}

bool Interpreter::perform(const step::Row& step) {
    const WaitCount before = row_waits_in(session_.counters.waits);
    const bool goes_on = step.action == Action::dequeue ? dequeue(step) : take_rows(step);
    const WaitCount after = row_waits_in(session_.counters.waits);
    if (transaction_ != nullptr)
        session_.counters.xact.add(
            {static_cast<std::uint32_t>(transaction_ - workload_.transactions.data()),
             step.relation.first,
             {after.count - before.count, after.time - before.time}});
    return goes_on;
}

bool Interpreter::take_rows(const step::Row& step) {
    const Share share(keys_[step.key], step.relation.count);
    const auto relation = step.relation.first + static_cast<std::uint32_t>(share.index);
    const std::uint64_t first =
        step.first_row + Share(share.within, std::max(step.row_count, 1U)).index;
    for (std::uint64_t row = first; row < first + step.count; ++row) {
        const std::uint32_t shard = step.shards > 1 ? random_->below(step.shards) : 0;
        if (!take_row(step, relation, row * step.shards + shard) || !check_for_interrupt())
            return false;
    }
    return true;
}

// A queue with no free row among `row_count` is empty, which is no failure.
bool Interpreter::dequeue(const step::Row& step) {
    for (std::uint32_t place = 0, taken = 0; place < step.row_count && taken < step.count;
         ++place) {
        const std::optional<bool> has_row =
            take_row(step, step.relation.first, step.first_row + place);
        if (!has_row) return false;
        if (*has_row && taken++ == 0) keys_.set(step.key, (place + 0.5) / step.row_count);
    }
    return true;
}

std::optional<bool> Interpreter::take_row(const step::Row& step, std::uint32_t relation,
                                          std::uint64_t row) {
    const Relation& table = workload_.relations[relation];
    const Oid oid = workload_.tenants.oid(table, tenant_);
    const bool is_fresh = step.row_count == 0;
    const std::uint32_t block = is_fresh ? std::max(table.pages, 1U) - 1 : page_of(table, row);
    RowRequest request{.mode = step.mode, .wait = step.wait, .page = PageTag::of(oid, block)};
    if (!pin(request.page, request.buffer)) return std::nullopt;

    RowLocker& rows = session_.rows;
    RowResult result{Status::failed, LockResult::out_of_shared_memory};
    if (is_fresh) {
        result.failure = rows.insert_fresh(request);
        if (result.failure == LockResult::granted) result.status = Status::locked;
    } else if (RowEntry* const entry = rows.enter({oid, static_cast<std::uint32_t>(row)})) {
        result = act(step.action, rows, *entry, request);
        rows.leave(*entry);
    }
    buffers_.unpin(request.buffer);

    if (result.status == Status::locked || result.status == Status::deleted)
        return result.status == Status::locked;
    const bool is_taken =
        result.status == Status::moved || result.failure == LockResult::not_available;
    if (is_taken && step.wait == WaitPolicy::skip_locked) {
        ++session_.counters.xact.rows_skipped;
        return false;
    }
    outcome_.refused = {LockTag::tuple(oid, static_cast<std::uint32_t>(row), 1),
                        tuple_lock_mode(step.mode)};
    if (result.status == Status::moved)
        fail(Failure::unique_violation);
    else
        check(result.failure);
    return std::nullopt;
}

}
