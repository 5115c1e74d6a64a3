#include "pgcontend/lock/lock_manager.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

LockManager::LockManager(SharedLocks& shared, Waiter& waiter, const Settings& settings,
                         LockCounters& counters)
    : shared_(shared), slot_(waiter.slot()), counters_(counters),
      local_(settings.local_locks == LocalLocks::dense),
      fast_(shared.weak ? shared.weak->connect(shared, waiter, counters) : nullptr),
      main_(shared.table, waiter, settings, counters), transaction_(shared, waiter) {}

LockResult LockManager::begin_transaction() {
    return transaction_.begin() ? LockResult::granted : LockResult::out_of_shared_memory;
}

// LockAcquireExtended.
[[gnu::flatten]] LockResult LockManager::acquire(const LockRequest& request) {
    charge(Work::routine);
    ++counters_.requests;
    LocalLock& local = local_.find_or_add(request.tag, request.mode);

    Attempt attempt{LockResult::granted, true};
    if (local.is_held())
        ++counters_.local_hits;
    else
        attempt = acquire_shared(local, request);

    if (!attempt.is_held) [[unlikely]] {
        if (attempt.result == LockResult::out_of_shared_memory) sample_fill();
        reopen_fast_path(local);
        local_.erase(local);
    } else if (request.scope == LockScope::session && attempt.result == LockResult::granted) {
        ++local.session_holds;
        has_unkeepable_ = true;
    } else {
        // A grant that came too late to prevent a timeout is also left for the rollback.
        ++local.transaction_holds;
        journal_.add(local);
    }
    return attempt.result;
}

LockManager::Attempt LockManager::acquire_shared(LocalLock& local, const LockRequest& request) {
    kept_ -= local.is_kept ? 1 : 0; // It is about to be held, or given up.
    const bool is_eligible = fast_ && WeakPath::is_eligible(request.tag);
    if (!is_eligible || !is_weak(request.mode))
        local.hash_tag();
    else if (fast_->try_acquire(local, request.parent != 0))
        return {LockResult::granted, true};

    has_unkeepable_ = true;
    local.closes_fast_path = is_eligible && is_strong(request.mode);
    if (local.closes_fast_path && !fast_->close(local.tag))
        return {LockResult::out_of_shared_memory, false};
    const MainPath::Outcome outcome = main_.acquire(local.tag, local.mode, request.nowait);
    local.proclock = outcome.proclock;
    return {outcome.result, outcome.proclock != nullptr};
}

bool LockManager::release(const LockTag& tag, LockMode mode, LockScope scope) {
    charge(Work::routine);
    LocalLock* const local = local_.find(tag, mode);
    if (local == nullptr) return false;
    if (scope == LockScope::session ? local->session_holds == 0 : !journal_.remove(*local))
        return false;
    if (scope == LockScope::session)
        --local->session_holds;
    else
        --local->transaction_holds;
    release_if_unheld(*local);
    return true;
}

void LockManager::rollback_to_savepoint() {
    journal_.unwind([this](LocalLock& local) {
        --local.transaction_holds;
        release_if_unheld(local);
    });
}

void LockManager::release_if_unheld(LocalLock& local) {
    if (local.is_held()) return;
    if (note_peak()) sample_fill();
    if (local.proclock == nullptr) {
        fast_->release(local);
        fast_->end_releases();
    } else {
        main_.release(*local.proclock, local.tag.hash, local.mode);
    }
    reopen_fast_path(local);
    local_.erase(local);
}

// LockReleaseAll.
[[gnu::flatten]] HeldLocks LockManager::release_all(Ending ending) {
    charge(Work::routine);
    // Reading the table's fill means reading lines that others write, so it is done sparingly.
    constexpr std::uint32_t endings_per_sample = 64;
    if (note_peak() || endings_++ % endings_per_sample == 0) sample_fill();

    transaction_.end();
    journal_.clear();
    if (may_keep_ && ending == Ending::commit && kept_ == 0 && !has_unkeepable_ &&
        fast_->try_keep_all())
        return mark_all_kept();

    HeldLocks shown;
    kept_ = 0;
    local_.erase_if([&](LocalLock& local) { return end_hold(local, ending, shown); });
    if (fast_) fast_->end_releases();
    main_.release_marked();
    has_unkeepable_ = held() > 0;
    return shown;
}

HeldLocks LockManager::mark_all_kept() {
    local_.erase_if([](LocalLock& local) {
        local.transaction_holds = 0;
        local.is_kept = true;
        return false;
    });
    kept_ = local_.size();
    return {.relation_locks = kept_, .fastpath_locks = kept_};
}

// True if the local entry is to go.
bool LockManager::end_hold(LocalLock& local, Ending ending, HeldLocks& shown) {
    // A lock is inherited for one transaction. If that had no use for it, it goes.
    if (local.is_kept) return fast_->release(local);

    const LockTagType type = local.tag.tag.type;
    const bool was_fast = local.proclock == nullptr;
    shown.relation_locks += type == LockTagType::relation ? 1 : 0;
    local.transaction_holds = 0;
    const bool stays =
        local.session_holds > 0
            ? ending == Ending::commit || (ending == Ending::abort && type == LockTagType::advisory)
            : ending == Ending::commit && was_fast && may_keep_ && fast_->try_keep(local);
    if (stays) {
        shown.fastpath_locks += was_fast ? 1 : 0;
        kept_ += local.is_kept ? 1 : 0;
        return false;
    }

    if (was_fast)
        shown.fastpath_locks += fast_->release(local) ? 1 : 0;
    else
        local.proclock->releasing.edit().add(local.mode);
    // The strong counter falls before the lock itself goes, as in PostgreSQL: its holder is done.
    reopen_fast_path(local);
    return true;
}

void LockManager::reopen_fast_path(const LocalLock& local) {
    if (local.closes_fast_path) fast_->reopen(local.tag);
}

LockResult LockManager::await_transactions() {
    return await_transactions_if([](Slot) { return true; });
}

LockResult LockManager::await_transactions_if(const std::function<bool(Slot)>& test) {
    awaited_ids_.resize(shared_.table.backends());
    for (Slot owner = 0; owner < awaited_ids_.size(); ++owner)
        awaited_ids_[owner] = owner == slot_ || !test(owner) ? 0 : transaction_.current(owner);

    LockResult result = LockResult::granted;
    for (Slot owner = 0; owner < awaited_ids_.size() && result == LockResult::granted; ++owner)
        if (awaited_ids_[owner] != 0 && test(owner))
            result = await_transaction(owner, awaited_ids_[owner]);
    return result;
}

// GetLockConflicts takes each backend's LWLock to read its fast path. This reads them as pg_locks
// does here, which works for every design, and is too rare to cost anyone anything.
LockResult LockManager::await_lockers(const LockTag& tag, LockMode mode) {
    std::vector<bool> holds(shared_.table.backends());
    for (const LockStatus& lock : shared_.status())
        if (lock.tag == tag && lock.granted && conflict(lock.mode, mode) &&
            lock.slot < holds.size())
            holds[lock.slot] = true;
    return await_transactions_if([&](Slot owner) -> bool { return holds[owner]; });
}

// VirtualXactLock.
LockResult LockManager::await_transaction(Slot owner, std::uint32_t id) {
    switch (transaction_.expose(owner, id)) {
    case VirtualTransaction::Exposure::ended:
        return LockResult::granted;
    case VirtualTransaction::Exposure::out_of_shared_memory:
        return LockResult::out_of_shared_memory;
    case VirtualTransaction::Exposure::in_main_table:
        break;
    }
    const LockTag tag = LockTag::virtual_transaction(owner, id);
    const LockResult result = acquire({tag, LockMode::share});
    if (result == LockResult::granted) release(tag, LockMode::share);
    return result;
}

// True if this backend has never held so many locks.
bool LockManager::note_peak() {
    if (held() <= counters_.peak_held) return false;
    counters_.peak_held = held();
    return true;
}

void LockManager::sample_fill() {
    const LockTableFill fill = shared_.table.fill();
    if (fill.share > counters_.peak_fill.share) counters_.peak_fill = fill;
}

}
