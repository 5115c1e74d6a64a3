// A transaction whose writes are kept keeps its locks too, so pg_locks cannot show that a later one
// takes the same. A twin therefore sends the run's statements again and keeps no write. What it
// takes, of the locks that were in the way, the run took too.
#include "pgcontend/server/probe.hpp"

#include <algorithm>

namespace pgcontend::server {
namespace {

// For a statement that cannot run without the earlier writes: the strongest hidden lock that it
// could want, on each relation that the script made, or whose table's pages it used, and that has
// no lock yet.
std::vector<HeldLock> inferred_locks(const Effect& effect, const std::set<HeldLock>& hidden,
                                     const std::set<HeldLock>& own, const Catalog& catalog) {
    std::map<Oid, HeldLock> strongest;
    for (const HeldLock& lock : hidden) {
        if (lock.type != LockTagType::relation) continue;
        const Relation& entry = catalog.relation(lock.oid);
        const bool is_used = entry.relname.empty() ||
                             effect.accesses.contains(entry.is_index() ? entry.parent : lock.oid);
        if (is_used && (!effect.planned || lock.mode <= LockMode::row_exclusive))
            strongest[lock.oid] = lock;
    }
    for (const HeldLock& lock : own)
        if (lock.type == LockTagType::relation) strongest.erase(lock.oid);
    std::vector<HeldLock> locks;
    for (const auto& [oid, lock] : strongest)
        locks.push_back(lock);
    return locks;
}

}

void Probe::uncover_locks() {
    if (!twin_)
        twin_ =
            std::make_unique<Probe>(sandbox_, commands_, catalog_, Options{.keeps_writes = false});
    twin_->start(Pass::locks, run_.planning);
    std::set<HeldLock> earlier, own; // Of the transactions before the one in hand, and of that.
    bool has_failed = false;
    for (const sql::Action& action : run_.actions) {
        try {
            if (!has_failed) twin_->perform(action);
        } catch (const ServerError&) {
            has_failed = doubts_.inferred_locks = true;
            sandbox_.rewind();
            twin_->run_.in_transaction = false;
            twin_->run_.held = held_locks();
        }

        Effect& seen = run_.execution[action.index];
        std::set<HeldLock> taken(seen.taken.begin(), seen.taken.end());
        own.insert(taken.begin(), taken.end());
        if (action.index > run_.first_kept) {
            // The twin's copy of a lock knows better whether the fast path has room for it.
            for (const HeldLock& lock : has_failed&& seen.sent
                                            ? inferred_locks(seen, earlier, own, catalog_)
                                            : twin_->run_.execution[action.index].taken)
                if (taken.erase(lock) > 0 || earlier.contains(lock)) taken.insert(lock);
            seen.taken.assign(taken.begin(), taken.end());
            own.merge(taken);
        }
        if (!seen.commits) continue;
        earlier.merge(own);
        own.clear();
        has_failed = false;
    }
    sandbox_.rewind();
    sandbox_.release_advisory_locks();
}

}
