#include "actors.hpp"

namespace pgcontend::rehearse {
namespace {

Event::Kind event_of_failure(LockResult result) {
    if (result == LockResult::timed_out) return Event::Kind::timed_out;
    if (result == LockResult::deadlock) return Event::Kind::deadlock;
    if (result == LockResult::out_of_shared_memory) return Event::Kind::out_of_shared_memory;
    return Event::Kind::cancelled;
}

}

Actor::Actor(Stage& stage, Slot slot, std::string_view name)
    : stage_(stage), session_(stage.cluster, slot) {
    current_.who = name;
    stage.watcher.set_name(slot, stage.watcher.add_name(current_.who));
}

void Actor::block(const Script& script) {
    session_.locks.timeouts().lock = Duration::zero();
    if (rest(script.delay)) attempt(script);
}

void Actor::migrate(const Migration& migration) {
    session_.locks.timeouts().lock = migration.lock_timeout;
    rest(migration.start);
    Verdict verdict = Verdict::got_through;
    for (const Script& transaction : migration.transactions) {
        verdict = commit_with_retries(transaction, migration);
        if (stage_.is_over()) return;
        if (verdict != Verdict::got_through) break;
        ++stage_.timeline.committed;
    }
    stage_.timeline.verdict = verdict;
    stage_.timeline.ended = stage_.time();
}

Verdict Actor::commit_with_retries(const Script& transaction, const Migration& migration) {
    current_.transaction = transaction.name;
    for (current_.attempt = 1;; ++current_.attempt) {
        if (!rest(current_.attempt == 1 ? transaction.delay : migration.retry_pause)) {
            record(Event::Kind::cancelled);
            return Verdict::cancelled;
        }
        const LockResult result = attempt(transaction);
        if (result == LockResult::granted) return Verdict::got_through;
        if (result == LockResult::interrupted) return Verdict::cancelled;
        if (result == LockResult::out_of_shared_memory || current_.attempt > migration.retries) {
            record(Event::Kind::gave_up);
            return Verdict::gave_up;
        }
    }
}

LockResult Actor::attempt(const Script& script) {
    LockResult result = session_.locks.begin_transaction();
    for (const Statement& statement : script.statements)
        if (result == LockResult::granted) result = execute(statement);
    if (result == LockResult::granted) {
        current_.target.clear();
        if (!rest(script.length)) result = LockResult::interrupted;
    }

    const bool commits = result == LockResult::granted;
    if (!commits) record(event_of_failure(result));
    current_.target.clear();
    const HeldLocks held = session_.locks.release_all(commits ? Ending::commit : Ending::abort);
    record(commits ? Event::Kind::committed : Event::Kind::rolled_back, held.relation_locks);
    return result;
}

LockResult Actor::execute(const Statement& statement) {
    const std::vector<Relation>& relations = stage_.workload.relations;
    const std::string& named = relations[statement.relations.front()].name;
    current_.target = named;
    current_.mode = statement.mode;
    record(Event::Kind::asked, statement.relations.size());

    for (const std::uint32_t index : statement.relations) {
        const Relation& relation = relations[index];
        current_.target = relation.name;
        const LockResult result = session_.locks.acquire(
            {.tag = LockTag::relation(relation.oid, relation.shared ? 0 : database_oid),
             .mode = statement.mode,
             .parent = relation.parent});
        is_waiting_ = false;
        if (result != LockResult::granted) return result;
    }

    current_.target = named;
    record(Event::Kind::got, statement.relations.size());
    current_.target.clear();
    return rest(statement.hold) ? LockResult::granted : LockResult::interrupted;
}

void Actor::notice_wait() {
    const Slot slot = session_.waiter.slot();
    if (stage_.watcher.awaited_by(slot) != nullptr && !std::exchange(is_waiting_, true))
        record(Event::Kind::waits, 1, stage_.watcher.blockers_of(slot));
}

void Actor::record(Event::Kind kind, std::size_t locks, std::vector<Blocker> blockers) {
    if (stage_.is_over()) return;
    Event event = current_;
    event.time = stage_.time();
    event.kind = kind;
    event.locks = locks;
    event.blockers = std::move(blockers);
    stage_.watcher.record(std::move(event));
    stage_.has_changed = true;
}

}
