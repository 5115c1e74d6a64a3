// An id's lock belongs to its own level, whichever savepoint was innermost when it was taken. So it
// is taken for the session, and released here.
#include "pgcontend/xact/transaction_state.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {
namespace {

constexpr std::uint32_t ending_record_bytes = 40;

}

TransactionState::TransactionState(SharedXact& shared, LockManager& locks, Waiter& waiter,
                                   const Settings& settings, XactCounters& counters)
    : procs_(shared.procs), locks_(locks), waiter_(waiter), counters_(counters),
      wal_(*shared.wal, shared.procs, waiter, settings, counters),
      waits_for_flush_(settings.synchronous_commit != SynchronousCommit::off) {}

LockResult TransactionState::assign_id() {
    if (id() != 0) return LockResult::granted;
    for (auto level = std::ranges::find(levels_, false, &Level::is_locked); level != levels_.end();
         ++level) {
        if (level->id == 0) {
            level->subxids_before = level == levels_.begin() ? 0 : subxids_++;
            level->id = latest_id_ = procs_.assign(waiter_, subxids_);
            ++counters_.ids;
            if (subxids_ > ProcArray::max_cached_subxids && !std::exchange(has_overflowed_, true))
                ++counters_.overflowed_subxid_caches;
        }
        const LockResult result = locks_.acquire(
            {LockTag::transaction(level->id), LockMode::exclusive, LockScope::session});
        if (result != LockResult::granted) return result;
        level->is_locked = true;
    }
    return LockResult::granted;
}

LockResult TransactionState::await(Xid id, bool nowait) {
    const LockTag tag = LockTag::transaction(id);
    const LockResult result =
        locks_.acquire({tag, LockMode::share, LockScope::transaction, nowait});
    if (result == LockResult::granted) locks_.release(tag, LockMode::share);
    return result;
}

bool TransactionState::is_in_progress(Xid top_id) {
    return procs_.is_in_progress(waiter_, top_id);
}

const MvccSnapshot& TransactionState::take_snapshot() {
    ++counters_.snapshots;
    if (!procs_.take_snapshot(waiter_, snapshot_)) ++counters_.snapshots_reused;
    has_snapshot_ = true;
    return snapshot_;
}

void TransactionState::drop_snapshot() {
    if (std::exchange(has_snapshot_, false)) procs_.drop_snapshot(waiter_.slot());
}

void TransactionState::release_savepoint() {
    unlock(levels_.back());
    levels_.pop_back();
}

void TransactionState::roll_back_savepoint() {
    if (levels_.back().id != 0) {
        log(ending_record_bytes);
        subxids_ = levels_.back().subxids_before;
        procs_.forget_subxids(waiter_, subxids_, latest_id_);
    }
    release_savepoint();
}

// A transaction that has an id and wrote nothing has nothing to lose, and so does not wait.
void TransactionState::record(Ending ending) {
    if (top_id() == 0) return drop_snapshot();
    const bool has_written = last_record_ != 0;
    log(ending_record_bytes);
    if (ending == Ending::commit && has_written && waits_for_flush_) wal_.flush(last_record_);
    procs_.end_transaction(waiter_, latest_id_, counters_);
    has_snapshot_ = has_overflowed_ = false;
    subxids_ = 0;
}

void TransactionState::release_ids() {
    for (const Level& level : levels_)
        unlock(level);
    levels_.resize(1);
    levels_.front() = {};
    last_record_ = 0;
}

// After an abort the lock has gone already, with the others.
void TransactionState::unlock(const Level& level) {
    if (level.is_locked)
        locks_.release(LockTag::transaction(level.id), LockMode::exclusive, LockScope::session);
}

}
