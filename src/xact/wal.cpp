// A record's place is reserved under one spinlock, and it is copied under one of eight LWLocks, so
// that copies overlap. A flush may therefore cover a place only once its copy is known to be done.
//
// Group commit needs no code of its own. Whoever gets WALWrite flushes all that is complete, and
// those who waited meanwhile find, without taking the lock, that their records went too.
#include "pgcontend/xact/wal.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

Wal::Wal(SharedWal& shared, const ProcArray& procs, Waiter& waiter, const Settings& settings,
         XactCounters& counters)
    : shared_(shared), procs_(procs), waiter_(waiter), settings_(settings), counters_(counters),
      next_lock_(waiter.slot() % SharedWal::insertion_locks) {}

Lsn Wal::insert(std::uint32_t bytes) {
    charge(Work::routine);
    ++counters_.wal_records;
    SharedWal::InsertionLock& own = shared_.inserters[next_lock_];
    // A backend that had to sleep moves on, so that backends drift to the locks that are free.
    if (own.lwlock.acquire(waiter_, LWLockMode::exclusive, "LWLock:WALInsert"_wait).count > 0)
        next_lock_ = (next_lock_ + 1) % SharedWal::insertion_locks;

    Lsn end = 0;
    {
        const SpinGuard guard(shared_.position_lock, waiter_);
        end = shared_.reserved.edit() += bytes;
    }
    own.copying_until.store(end, relaxed);
    charge(Work::fill, bytes / cache_line_bytes + 1);
    own.copying_until.store(0, relaxed);
    own.lwlock.release(waiter_, LWLockMode::exclusive);
    return end;
}

void Wal::flush(Lsn until) {
    charge(Work::routine);
    ++counters_.flushed_commits;
    while (shared_.flushed.load(acquiring) < until) {
        const Lsn complete = await_insertions();
        if (!shared_.write_lock.acquire_or_wait(waiter_, LWLockMode::exclusive,
                                                "LWLock:WALWrite"_wait))
            continue;
        if (shared_.flushed.load(relaxed) < until) write_and_sync(complete);
        shared_.write_lock.release(waiter_, LWLockMode::exclusive);
    }
}

// WaitXLogInsertionsToFinish. Returns a position before which every record is whole.
Lsn Wal::await_insertions() {
    Lsn reserved = 0;
    {
        const SpinGuard guard(shared_.position_lock, waiter_);
        reserved = shared_.reserved.get();
    }
    for (SharedWal::InsertionLock& inserter : shared_.inserters)
        inserter.lwlock.wait_until_free(waiter_, "LWLock:WALInsert"_wait);
    return reserved;
}

// Expects WALWrite held.
void Wal::write_and_sync(Lsn until) {
    if (settings_.commit_delay > Duration::zero() &&
        procs_.has_active_writers(waiter_, settings_.commit_siblings)) {
        sleep(settings_.commit_delay); // PostgreSQL shows no wait event here.
        until = await_insertions();
    }
    for (const SharedWal::InsertionLock& inserter : shared_.inserters) {
        const Lsn copying = inserter.copying_until.peek();
        ensure(copying == 0 || copying > until, "a flush covers a record that is not yet copied");
    }
    ++counters_.wal_flushes;
    if (settings_.commit_flush_time > Duration::zero()) {
        const TimedWait wait(waiter_, "IO:WalSync"_wait);
        sleep(settings_.commit_flush_time);
    }
    shared_.flushed.store(until, releasing);
}

}
