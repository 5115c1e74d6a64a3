#include "pgcontend/lock/lock_manager.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

LockManager::LockManager(SharedLocks& shared, Waiter& waiter, const Settings& settings,
                         LockCounters& counters)
    : shared_(shared), slot_(waiter.slot()), counters_(counters), fast_(shared, waiter, counters),
      main_(shared.table, waiter, settings, counters), transaction_(shared, waiter) {}

LockResult LockManager::begin_transaction() {
    return transaction_.begin() ? LockResult::granted : LockResult::out_of_shared_memory;
}

// LockAcquireExtended.
LockResult LockManager::acquire(const LockRequest& request) {
    charge(Work::routine);
    ++counters_.requests;
    LocalLock& local = local_.find_or_add(request.tag, request.mode);

    Attempt attempt{LockResult::granted, true};
    if (local.is_held())
        ++counters_.local_hits;
    else
        attempt = acquire_shared(local, request.nowait);

    if (!attempt.is_held) [[unlikely]] {
        if (attempt.result == LockResult::out_of_shared_memory) sample_fill();
        if (local.closes_fast_path) fast_.reopen(local.tag);
        local_.erase(local);
    } else if (request.scope == LockScope::session && attempt.result == LockResult::granted) {
        ++local.session_holds;
    } else {
        // A grant that came too late to prevent a timeout is also left for the rollback.
        ++local.transaction_holds;
        journal_.add(local);
    }
    return attempt.result;
}

LockManager::Attempt LockManager::acquire_shared(LocalLock& local, bool nowait) {
    if (fast_.covers(local.tag.tag)) {
        if (is_weak(local.mode) && fast_.try_acquire(local.tag, local.mode))
            return {LockResult::granted, true};
        local.closes_fast_path = is_strong(local.mode);
        if (local.closes_fast_path && !fast_.close(local.tag))
            return {LockResult::out_of_shared_memory, false};
    }
    const MainPath::Outcome outcome = main_.acquire(local.tag, local.mode, nowait);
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
    counters_.peak_held = std::max<std::uint64_t>(counters_.peak_held, local_.size());
    if (local.proclock == nullptr)
        FastPath::Releaser(fast_).release(local.tag, local.mode);
    else
        main_.release(*local.proclock, local.tag.hash, local.mode);
    if (local.closes_fast_path) fast_.reopen(local.tag);
    local_.erase(local);
}

// LockReleaseAll.
HeldLocks LockManager::release_all(Ending ending) {
    charge(Work::routine);
    // Reading the table's fill means reading lines that others write, so it is done sparingly.
    constexpr std::uint32_t endings_per_sample = 64;
    if (local_.size() > counters_.peak_held || ++endings_ % endings_per_sample == 0) {
        counters_.peak_held = std::max<std::uint64_t>(counters_.peak_held, local_.size());
        sample_fill();
    }

    transaction_.end();
    journal_.clear();

    HeldLocks held;
    {
        FastPath::Releaser fast(fast_);
        local_.erase_if([&](LocalLock& local) {
            const LockTagType type = local.tag.tag.type;
            held.relation_locks += type == LockTagType::relation ? 1 : 0;
            if (local.session_holds > 0 &&
                (ending == Ending::commit ||
                 (ending == Ending::abort && type == LockTagType::advisory))) {
                held.fastpath_locks += local.proclock == nullptr ? 1 : 0;
                local.transaction_holds = 0;
                return false;
            }
            if (local.proclock == nullptr)
                held.fastpath_locks += fast.release(local.tag, local.mode) ? 1 : 0;
            else
                local.proclock->releasing.edit().add(local.mode);
            // Before the lock itself goes, as in PostgreSQL: its holder is done with it.
            if (local.closes_fast_path) fast_.reopen(local.tag);
            return true;
        });
    }
    main_.release_marked();
    return held;
}

LockResult LockManager::await_transactions() {
    awaited_ids_.resize(shared_.table.backends());
    for (Slot owner = 0; owner < awaited_ids_.size(); ++owner)
        awaited_ids_[owner] = owner == slot_ ? 0 : transaction_.current(owner);

    LockResult result = LockResult::granted;
    for (Slot owner = 0; owner < awaited_ids_.size() && result == LockResult::granted; ++owner)
        if (awaited_ids_[owner] != 0) result = await_transaction(owner, awaited_ids_[owner]);
    return result;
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

void LockManager::sample_fill() {
    const LockTableFill fill = shared_.table.fill();
    if (fill.share > counters_.peak_fill.share) counters_.peak_fill = fill;
}

}
