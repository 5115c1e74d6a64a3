// A row lock is a stamp on a version of the row, and takes no room in the lock table. To get one,
//
//   1. lock the page. If no other transaction's stamp conflicts, add ours. Waiters do not count;
//   2. if not, unlock the page and queue for the heavyweight lock on that version, the tuple lock;
//   3. holding it, wait for the lock on the holder's id, which goes when the holder does;
//   4. go back to 1. Once stamped, or once the version is superseded, let the tuple lock go.
//
// Only the head of the queue waits for the holder, so a rollback passes the row on in order. But a
// tuple lock names one version, so a committed update dissolves the queue: all who were in it walk
// to the new version, race for it, and then wait for the winner's id at once. That is why a hot row
// gets slower with each client.
//
// KEY SHARE outlasts an update. While it does, the superseded version's MultiXact counts as
// running, so whoever finds that version still goes through steps 2 and 3 before it learns that the
// row moved.
//
// A stamp comes off after its transaction has left the ProcArray, and before its id is unlocked. So
// a woken waiter never meets the stamp of a transaction that has ended.
#include "pgcontend/xact/row_locker.hpp"

#include "pgcontend/platform/random.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {
namespace {

using Status = RowResult::Status;

constexpr std::uint32_t lock_record_bytes = 56;
constexpr std::uint32_t change_record_bytes = 160; // Of a row of about a hundred bytes.
constexpr std::size_t multixact_cache_entries = 256;

RowResult failure(LockResult result) {
    return {Status::failed, result};
}

RowResult fate_of(const RowState& state, std::uint32_t version) {
    return {state.deleted_at > version ? Status::deleted : Status::moved};
}

}

// What a row's stamps mean for one request on one version.
struct RowLocker::Survey {
    std::optional<Stamp> rival;       // Of other transactions' that conflict, the oldest id's.
    std::optional<Stamp> later_rival; // The same on a version that is not yet committed.
    std::optional<Stamp> changer;     // The first by which another transaction changes the row.
    std::optional<RowMode> own;       // The strongest of this transaction's.
    Xid oldest_own = 0;               // Among the stamps that make up `own`.
    Xid youngest_rival = 0;           // Among those that `rival` is the oldest of.
    std::uint32_t own_changes = 0;
    RowMode strongest = RowMode::key_share;
    std::uint32_t last = 0;
    // Those of other ids than the innermost savepoint's, with which it would share a MultiXact.
    std::uint32_t members = 0;
    std::uint64_t members_hash = 0;
};

RowLocker::RowLocker(SharedXact& shared, TransactionState& xact, LockManager& locks,
                     BufferManager& buffers, Waiter& waiter, XactCounters& counters)
    : table_(shared.rows), multixacts_(*shared.multixacts), xact_(xact), locks_(locks),
      buffers_(buffers), waiter_(waiter), counters_(counters),
      first_stamp_(table_.first_stamp_of(waiter.slot())) {}

// Expects the row held. A stamp on an older version is KEY SHARE, which each new one inherits, or
// else belongs to the transaction that made the new one.
RowLocker::Survey RowLocker::survey(const RowState& state, std::uint32_t version,
                                    RowMode mode) const {
    Survey found;
    for (std::uint32_t next = state.first_stamp; next != 0;) {
        const Stamp stamp = table_.stamp(found.last = next).get();
        next = stamp.next;
        const bool is_change = stamp.change != RowChange::none;
        if (stamp.top_id == xact_.top_id()) {
            found.own_changes += is_change ? 1 : 0;
            const bool is_inherited = stamp.version < version && stamp.mode == RowMode::key_share;
            if (stamp.version != version && (is_change || !is_inherited)) continue;
            if (!found.own || precedes(stamp.id, found.oldest_own)) found.oldest_own = stamp.id;
            found.own = std::max(found.own.value_or(stamp.mode), stamp.mode);
        } else {
            if (is_change && !found.changer) found.changer = stamp;
            std::optional<Stamp>& first = stamp.version > version ? found.later_rival : found.rival;
            // A MultiXact's members are sorted by id, and awaited in that order.
            if (conflict(stamp.mode, mode)) {
                if (stamp.version <= version &&
                    (!first || precedes(found.youngest_rival, stamp.id)))
                    found.youngest_rival = stamp.id;
                if (!first || precedes(stamp.id, first->id)) first = stamp;
            }
        }
        if (stamp.version > version || (is_change && stamp.version < version)) continue;
        found.strongest = std::max(found.strongest, stamp.mode);
        if (stamp.id == xact_.id()) continue;
        ++found.members;
        found.members_hash +=
            Random::mix(std::uint64_t{stamp.id} << 2 | static_cast<int>(stamp.mode));
    }
    return found;
}

std::uint32_t RowLocker::visible_version(RowEntry& row) {
    const LWLockGuard guard = table_.hold(waiter_, row.tag.get());
    const RowState& state = row.state.get();
    if (stamped_.empty()) return state.version;
    return state.version + survey(state, state.version, RowMode::key_share).own_changes;
}

RowResult RowLocker::attempt(RowEntry& row, std::uint32_t version, const RowRequest& request) {
    charge(Work::routine);
    // A change has its id before it waits, and a mere lock only once it is sure to get the row.
    LockResult result = request.change == RowChange::none ? LockResult::granted : xact_.assign_id();
    const bool nowait = request.wait != WaitPolicy::block;
    const RowTag tag = row.tag.get();
    const LockRequest tuple{
        LockTag::tuple(tag.relation, tag.row, static_cast<std::uint16_t>(version + 1)),
        tuple_lock_mode(request.mode), LockScope::transaction, nowait};

    Progress progress;
    Finding finding;
    while (result == LockResult::granted &&
           !(finding = examine(row, version, request, progress)).result) {
        if (!finding.obstacle) {
            result = xact_.assign_id();
            continue;
        }
        if (finding.obstacle->queues) {
            result = locks_.acquire(tuple);
            progress.has_tuple_lock = result == LockResult::granted;
        }
        if (result == LockResult::granted && finding.obstacle->id != 0)
            result = await(*finding.obstacle, nowait, progress.last_awaited);
        progress.has_awaited_updater = finding.obstacle->is_updating;
        progress.updater = finding.obstacle->updater;
        if (!progress.awaits(finding.obstacle->id))
            progress.awaits_up_to = finding.obstacle->youngest_rival;
    }
    if (progress.has_tuple_lock) locks_.release(tuple.tag, tuple.mode);
    return result == LockResult::granted ? *finding.result : failure(result);
}

// Step 1.
RowLocker::Finding RowLocker::examine(RowEntry& row, std::uint32_t version,
                                      const RowRequest& request, const Progress& progress) {
    const ContentGuard content = buffers_.lock_content(request.buffer);
    const bool only_locks = request.change == RowChange::none;
    RowResult result{Status::locked};
    std::optional<Obstacle> obstacle;
    Survey found;
    {
        const LWLockGuard guard = table_.hold(waiter_, row.tag.get());
        const RowState state = row.state.get();
        const bool is_superseded = version < state.version;
        // An update that keeps the key is nothing to KEY SHARE.
        if (is_superseded && (request.mode != RowMode::key_share || state.key_changed_at > version))
            result = fate_of(state, version);
        bool is_still_held = false;
        if (result.status == Status::moved && state.first_stamp != 0) {
            found = survey(state, version, request.mode);
            is_still_held = found.own || found.members > 0;
        }
        // One of the row's holders would deadlock with the head of the queue, and so skips it.
        const auto must_queue = [&] { return !found.own && !progress.has_tuple_lock; };
        // After its wait, SELECT FOR walks the chain, and a second committed update ends the walk.
        const bool is_sent_on = request.follows_updates && progress.has_awaited_updater &&
                                state.version > version + 1 && found.rival &&
                                !progress.awaits(found.rival->id);
        const bool is_held_up = is_still_held && !is_sent_on && (found.rival || must_queue());
        // heap_lock_updated_tuple: SELECT FOR goes on to lock what the awaited updater made.
        const bool awaited_its_maker = progress.has_awaited_updater &&
                                       (progress.updater == 0 || progress.updater == state.made_by);
        const bool follows = request.follows_updates && result.status == Status::moved &&
                             (awaited_its_maker || is_still_held) && state.version == version + 1;
        if (!is_held_up) {
            if (result.status != Status::locked && !follows) return {result};
            found = survey(state, std::max(version, state.version), request.mode);
            if (only_locks && found.own >= request.mode) return {result};
            // The walk skips a version once it meets its own id there, however weak that lock.
            const auto comes_first = [&](const std::optional<Stamp>& rival) {
                return rival && precedes(rival->id, found.oldest_own);
            };
            if (follows && found.own && !comes_first(found.rival)) {
                if (!comes_first(found.later_rival)) return {result};
                found.rival.reset();
            }
            if (follows) ++version;
        }

        const bool is_first_version = is_held_up || !is_superseded;
        const bool queues = is_first_version && must_queue();
        if (const auto& rival = found.rival)
            obstacle = {rival->id,
                        rival->top_id,
                        queues,
                        is_superseded || found.changer.has_value(),
                        is_first_version,
                        found.youngest_rival,
                        found.changer && !is_superseded ? found.changer->id : 0};
        else if (is_held_up)
            obstacle = Obstacle{.queues = true, .is_updating = true};
        else if (const auto& later = found.later_rival; later && request.follows_updates)
            obstacle = {later->id, later->top_id, false, false, false};
        else if (queues && found.members > 0 && request.mode <= RowMode::share &&
                 conflict(request.mode, state.hint))
            obstacle = Obstacle{.queues = true};
        else if (xact_.id() == 0)
            return {};
        else if (stamped_.size() == table_.stamps_each())
            return {failure(LockResult::out_of_shared_memory)};
        else
            add_stamp(row, version, request, found);
    }

    if (obstacle) {
        // A holder that has ended is about to take its stamp off, which even NOWAIT waits for.
        if (obstacle->id != 0 && !xact_.is_in_progress(obstacle->top_id))
            obstacle->queues = obstacle->heeds_policy = false;
        return {.obstacle = obstacle};
    }
    if (found.members > 0)
        create_multixact(found.members_hash + Random::mix(xact_.id()) +
                             static_cast<int>(request.mode),
                         found.members + 1);
    buffers_.change_locked(request.buffer, request.page);
    xact_.log(only_locks ? lock_record_bytes : change_record_bytes);
    return {result};
}

// Expects the row held. A change is as strong as any lock that its transaction had on the version.
// But a MultiXact keeps the two apart for whoever comes down the chain, which is the only way to a
// version that one transaction both made and changed.
void RowLocker::add_stamp(RowEntry& row, std::uint32_t version, const RowRequest& request,
                          const Survey& found) {
    const bool is_apart = found.members > 0 && found.own_changes > 0;
    const RowMode mode =
        is_apart ? request.mode : std::max(request.mode, found.own.value_or(request.mode));
    const auto number = first_stamp_ + static_cast<std::uint32_t>(stamped_.size());
    table_.stamp(number).set({xact_.id(), xact_.top_id(), version, 0, mode, request.change});
    RowState& state = row.state.edit();
    (found.last == 0 ? state.first_stamp : table_.stamp(found.last).edit().next) = number;
    // While a change is pending, the hint is the new version's, which inherits a MultiXact whole.
    if (request.change == RowChange::none && !found.changer)
        state.hint = std::max(found.strongest, mode);
    else if (found.members == 0)
        state.hint = RowMode::key_share;
    ++state.users;
    stamped_.push_back(&row);
    counters_.row_locks += found.own || found.own_changes > 0 ? 0 : 1;
}

// MultiXactIdCreateFromMembers, but for the SLRU caches. A list of members never changes, so each
// newcomer to a row writes all of them again.
void RowLocker::create_multixact(std::uint64_t members_hash, std::uint32_t members) {
    if (std::ranges::find(known_multixacts_, members_hash) != known_multixacts_.end()) return;
    if (known_multixacts_.size() == multixact_cache_entries) known_multixacts_.clear();
    known_multixacts_.push_back(members_hash);
    ++counters_.multixacts;
    counters_.multixact_members += members;
    {
        const LWLockGuard guard(multixacts_.lwlock, waiter_, LWLockMode::exclusive,
                                "LWLock:MultiXactGen"_wait);
        multixacts_.next_member.edit() += members;
    }
    constexpr std::uint32_t member_bytes = 8;
    xact_.log(lock_record_bytes + members * member_bytes);
}

LockResult RowLocker::await(const Obstacle& obstacle, bool nowait, Xid& last_awaited) {
    const bool is_again = std::exchange(last_awaited, obstacle.id) == obstacle.id;
    return xact_.await(is_again ? obstacle.top_id : obstacle.id, nowait && obstacle.heeds_policy);
}

RowResult RowLocker::lock_newest(RowEntry& row, std::uint32_t& version, RowRequest request) {
    // ExecUpdate and ExecDelete begin again at the version that they found, and may queue again.
    if (std::exchange(request.change, RowChange::none) != RowChange::none)
        if (const RowResult again = attempt(row, version, request); again.status != Status::moved)
            return again;
    for (;;) {
        const RowResult walked = await_changes(row, version, request.wait);
        if (walked.status == Status::failed || walked.status == Status::deleted) return walked;
        // The walk ends on a version that nobody was changing. If that has moved since, the attempt
        // says so.
        {
            const LWLockGuard guard = table_.hold(waiter_, row.tag.get());
            const RowState& state = row.state.get();
            if (state.deleted_at > version) return {Status::deleted};
            version = state.version;
        }
        const RowResult result = attempt(row, version, request);
        if (result.status != Status::moved) return result;
    }
}

RowResult RowLocker::await_changes(RowEntry& row, std::uint32_t version, WaitPolicy wait) {
    for (Xid last_awaited = 0;;) {
        charge(Work::routine);
        std::optional<Stamp> changer;
        {
            const LWLockGuard guard = table_.hold(waiter_, row.tag.get());
            const RowState state = row.state.get();
            changer = survey(state, state.version, RowMode::key_share).changer;
            if (!changer || state.deleted_at > version)
                return version < state.version ? fate_of(state, version)
                                               : RowResult{Status::locked};
        }
        const Obstacle obstacle{.id = changer->id,
                                .top_id = changer->top_id,
                                .heeds_policy = xact_.is_in_progress(changer->top_id)};
        const LockResult result = await(obstacle, wait != WaitPolicy::block, last_awaited);
        if (result != LockResult::granted) return failure(result);
    }
}

LockResult RowLocker::insert_fresh(const RowRequest& request) {
    charge(Work::routine);
    if (const LockResult result = xact_.assign_id(); result != LockResult::granted) return result;
    const ContentGuard content = buffers_.lock_content(request.buffer);
    buffers_.change_locked(request.buffer, request.page);
    xact_.log(change_record_bytes);
    return LockResult::granted;
}

// All of the transaction's stamps on a row come off in one hold, so that none sees half a commit.
void RowLocker::settle(std::size_t mark, Ending ending) {
    const auto is_going = [&](std::uint32_t number) {
        return number >= first_stamp_ + mark && number < first_stamp_ + stamped_.size();
    };
    for (std::size_t index = mark; index < stamped_.size(); ++index) {
        if (stamped_[index] == nullptr) continue;
        RowEntry& row = *stamped_[index];
        const LWLockGuard guard = table_.hold(waiter_, row.tag.get());
        RowState& state = row.state.edit();
        ++state.users;
        for (std::uint32_t number = state.first_stamp, previous = 0; number != 0;) {
            const Stamp stamp = table_.stamp(number).get();
            if (!is_going(number)) {
                previous = std::exchange(number, stamp.next);
                continue;
            }
            stamped_[number - first_stamp_] = nullptr;
            number = stamp.next;
            (previous == 0 ? state.first_stamp : table_.stamp(previous).edit().next) = number;
            --state.users;
            if (stamp.change == RowChange::none) continue;
            if (ending != Ending::commit) {
                state.hint = std::max(state.hint, stamp.mode);
                continue;
            }
            state.version = stamp.version + 1;
            state.made_by = stamp.id;
            if (stamp.mode == RowMode::update) state.key_changed_at = state.version;
            if (stamp.change == RowChange::remove) state.deleted_at = state.version;
        }
        table_.leave_held(waiter_, row);
    }
    stamped_.resize(mark);
    if (mark == 0) known_multixacts_.clear();
}

}
