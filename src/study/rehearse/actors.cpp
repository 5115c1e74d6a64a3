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
    for (; tenant_ < stage_.workload.tenants.count && verdict == Verdict::got_through; ++tenant_)
        verdict = migrate_tenant(migration);
    if (verdict == Verdict::unfinished) return;
    stage_.timeline.verdict = verdict;
    stage_.timeline.ended = stage_.time();
}

Verdict Actor::migrate_tenant(const Migration& migration) {
    for (const Script& transaction : migration.transactions) {
        const Verdict verdict = commit_with_retries(transaction, migration);
        if (stage_.is_over()) return Verdict::unfinished;
        if (verdict != Verdict::got_through) return verdict;
        ++stage_.timeline.committed;
    }
    return Verdict::got_through;
}

Verdict Actor::commit_with_retries(const Script& transaction, const Migration& migration) {
    current_.transaction = stage_.watcher.of_tenant(transaction.name, tenant_);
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
    const std::string named =
        stage_.watcher.describe(relations[statement.relations.front()], tenant_);
    const std::size_t locks = statement.relations.size() * statement.tenants;
    current_.target = named;
    current_.mode = statement.mode;
    record(Event::Kind::asked, locks);

    for (std::uint32_t tenant = tenant_; tenant < tenant_ + statement.tenants; ++tenant)
        for (const std::uint32_t index : statement.relations)
            if (const LockResult result = lock(relations[index], tenant);
                result != LockResult::granted)
                return result;

    current_.target = named;
    record(Event::Kind::got, locks);
    current_.target.clear();
    return rest(statement.hold) ? LockResult::granted : LockResult::interrupted;
}

LockResult Actor::lock(const Relation& relation, std::uint32_t tenant) {
    const Tenants& tenants = stage_.workload.tenants;
    current_.target = stage_.watcher.describe(relation, tenant);
    const LockResult result = session_.locks.acquire(
        {.tag =
             LockTag::relation(tenants.oid(relation, tenant), relation.shared ? 0 : database_oid),
         .mode = current_.mode,
         .parent = tenants.oid(relation.parent, relation.shared ? 0 : tenant)});
    is_waiting_ = false;
    return result;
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
