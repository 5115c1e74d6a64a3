#include "watcher.hpp"

#include "pgcontend/backend/population.hpp"
#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/platform/event_scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace pgcontend::rehearse {
namespace {

bool is_copied(const Relation& relation) {
    return !relation.shared && relation.oid >= first_user_oid;
}

Event::Kind event_of(const Outcome& outcome) {
    if (outcome.failure == Failure::lock_timeout) return Event::Kind::timed_out;
    if (outcome.failure == Failure::deadlock) return Event::Kind::deadlock;
    return outcome.interrupted ? Event::Kind::cancelled : Event::Kind::out_of_shared_memory;
}

}

Watcher::Watcher(const Settings& settings, const Migration& migration, Timeline& timeline)
    : migration_(migration), workload_(migration.workload), timeline_(timeline),
      stalls_(settings, workload_, EventScheduler::epoch, timeline),
      statements_(migration, stalls_, timeline), deadlock_timeout_(settings.deadlock_timeout),
      at_(population_of(settings, workload_).backends) {
    for (const Relation& relation : workload_.relations)
        if (is_copied(relation)) first_copied_ = std::min(first_copied_, relation.oid);
    at_.back().client.group = static_cast<std::uint32_t>(workload_.groups.size() - 1);
}

void Watcher::on_begin(Slot slot, const Client& client, const Transaction& transaction) {
    at_[slot] = {client, &transaction};
    if (!group_of(slot).once) stalls_.begin(client, transaction, server_->time());
}

// A statement is a run of lock steps.
void Watcher::on_step(Slot slot, std::size_t index) {
    Activity& at = at_[slot];
    at.step = index;
    if (!group_of(slot).once) return;
    if (is_migration(slot)) statements_.on_step(*at.transaction, index, server_->time());
    const auto steps = std::span(at.transaction->steps).subspan(index);
    const auto* const lock = std::get_if<step::Lock>(&steps.front());
    if (lock == nullptr && !at.statement.target.empty())
        record(slot, Event::Kind::got, std::exchange(at.statement, {}));
    if (lock == nullptr || !at.statement.target.empty()) return;
    const bool is_advisory = lock->target.type == LockTagType::advisory;
    if (!is_advisory && lock->target.type != LockTagType::relation) return;

    const auto count = std::ranges::find_if_not(steps, is_one_of<step::Lock>) - steps.begin();
    at.statement.target =
        is_advisory ? describe(LockTag::advisory(lock->target.id))
                    : describe(workload_.relations[lock->target.relation.first], at.client.tenant);
    at.statement.mode = lock->mode;
    at.statement.locks =
        static_cast<std::size_t>(count) * (lock->every_tenant ? workload_.tenants.count : 1);
    record(slot, Event::Kind::asked, at.statement);
}

void Watcher::on_wait(Slot slot, WaitEvent event, bool is_waiting) {
    if (name(event).type != "Lock") return;
    waiters_ += is_waiting ? 1 : -1;
    if (!group_of(slot).once)
        return is_waiting ? on_traffic_wait(slot)
                          : stalls_.end_wait(at_[slot].client.number, server_->time());
    if (is_migration(slot)) {
        statements_.on_wait(is_waiting, server_->time());
        autovacuum_in_way_.reset();
    }
    if (!is_waiting) return;
    for (const auto& [request, blockers] : blocked()) {
        if (request.slot != slot) continue;
        record(
            slot, Event::Kind::waits,
            {.target = describe(request.tag), .mode = request.mode, .blockers = named(blockers)});
        // The groups that run once come last, and have a backend each.
        for (const auto& [group, holds] : blockers)
            if (is_migration(slot) && holds && migration_.autovacuums.contains(group))
                autovacuum_in_way_ = {
                    server_->time() + deadlock_timeout_,
                    static_cast<Slot>(at_.size() - (workload_.groups.size() - group))};
    }
}

// Traffic also waits for its own rows. That is the migration's doing only while others wait for it.
void Watcher::on_traffic_wait(Slot slot) {
    const Activity& at = at_[slot];
    std::optional<std::size_t> culprit = 0;
    if (!migration_.statements.empty())
        culprit = statements_.culprit_of(at.transaction->steps[at.step], stalls_.is_held_up());
    if (culprit) stalls_.begin_wait(at.client.number, *culprit, server_->time());
}

std::optional<Slot> Watcher::session_to_cancel() {
    if (std::exchange(is_doomed_, false)) return static_cast<Slot>(at_.size() - 1);
    if (!autovacuum_in_way_ || server_->time() < autovacuum_in_way_->first) return std::nullopt;
    return std::exchange(autovacuum_in_way_, {})->second;
}

// A prepared statement is planned again once DDL on any of its tables has committed.
void Watcher::invalidate_plans(const Transaction& ddl) {
    std::vector<bool> is_altered(workload_.relations.size());
    for (const Step& step : ddl.steps)
        if (const auto* lock = std::get_if<step::Lock>(&step);
            lock != nullptr && lock->target.type == LockTagType::relation && !is_weak(lock->mode))
            is_altered[lock->target.relation.first] = true;
    const auto uses_one = [&](const Step& step) {
        const RelationChoice* const relation = relation_in(step);
        return relation != nullptr && is_altered[relation->first];
    };
    for (const Transaction& replanned : workload_.transactions)
        if (replanned.plan == PlanKind::replanned && std::ranges::any_of(replanned.steps, uses_one))
            for (const Transaction& cached : workload_.transactions)
                if (cached.plan == PlanKind::generic && cached.script == replanned.script)
                    server_->invalidate_plan(cached, replanned);
}

void Watcher::on_ending(Slot slot, const Outcome& outcome) {
    at_[slot].outcome = outcome;
    const bool commits = !outcome.failure && !outcome.interrupted;
    if (is_migration(slot)) statements_.on_ending(commits, server_->time());
    if (is_migration(slot) &&
        std::ranges::any_of(
            migration_.unrepeatable,
            [&](std::size_t index) { return timeline_.statements[index].has_failed_halfway; }) &&
        !is_over_ && timeline_.verdict == Verdict::unfinished) {
        conclude(Verdict::gave_up);
        is_doomed_ = true;
    }
    if (is_migration(slot) && commits) invalidate_plans(*at_[slot].transaction);
    if (!commits && (group_of(slot).once || outcome.failure == Failure::deadlock))
        record(slot, event_of(outcome),
               {.target = outcome.refused.tag == LockTag{} ? "" : describe(outcome.refused.tag),
                .mode = outcome.refused.mode});
    if (group_of(slot).once)
        record(slot, commits ? Event::Kind::committed : Event::Kind::rolled_back,
               {.locks = outcome.locks.relation_locks});
}

void Watcher::on_served(Slot slot, const Client& client) {
    const Outcome& outcome = at_[slot].outcome;
    if (!group_of(slot).once) {
        stalls_.end(client, !is_over_, server_->time());
        if (outcome.failure && !is_over_)
            ++timeline_.failures[std::string(
                failure_texts[static_cast<std::size_t>(*outcome.failure)].key)];
        else if (!is_over_)
            ++timeline_.queries;
    } else if (is_migration(slot) && !is_over_) {
        if (outcome.failure) record(slot, Event::Kind::gave_up);
        if (outcome.failure || outcome.interrupted)
            conclude(outcome.interrupted ? Verdict::cancelled : Verdict::gave_up);
        else if (++timeline_.committed == timeline_.transactions)
            conclude(Verdict::got_through);
    }
    at_[slot].transaction = nullptr;
}

void Watcher::note_cancellation() {
    if (timeline_.verdict != Verdict::unfinished || at_.back().transaction != nullptr) return;
    record(static_cast<Slot>(at_.size() - 1), Event::Kind::cancelled);
    conclude(Verdict::cancelled);
}

void Watcher::conclude(Verdict verdict) {
    if (timeline_.verdict != Verdict::unfinished) return;
    timeline_.verdict = verdict;
    timeline_.ended = server_->time();
}

void Watcher::record(Slot slot, Event::Kind kind, Event event) {
    if (is_over_ || !has_room(timeline_.events.size())) return;
    event.time = server_->time();
    event.kind = kind;
    event.who = group_of(slot).name;
    if (const Activity& at = at_[slot]; is_migration(slot) && at.transaction != nullptr) {
        event.transaction = of_tenant(at.transaction->name, at.client.tenant);
        event.attempt = at.client.attempt;
    }
    timeline_.events.push_back(std::move(event));
}

std::vector<observe::Blocked> Watcher::blocked() const {
    return observe::find_blocked(server_->contested_locks(),
                                 [this](Slot slot) { return at_[slot].client.group; });
}

std::vector<Blocker> Watcher::named(const std::vector<observe::Blocker>& blockers) const {
    std::vector<Blocker> names;
    for (const auto& [group, holds] : blockers)
        names.push_back({workload_.groups[group].name, holds});
    return names;
}

std::string Watcher::of_tenant(const std::string& name, std::uint32_t tenant) const {
    return workload_.tenants.count == 1 ? name : fmt::format("{} of tenant {}", name, tenant);
}

std::string Watcher::describe(const Relation& relation, std::uint32_t tenant) const {
    return is_copied(relation) ? of_tenant(relation.name, tenant) : relation.name;
}

std::string Watcher::describe(const LockTag& tag) const {
    const auto relation = [&] {
        const Oid oid = tag.relation_oid();
        const std::uint32_t tenant = workload_.tenants.count > 1 && oid > first_copied_
                                         ? (oid - first_copied_) / workload_.tenants.oid_stride
                                         : 0;
        const Relation* const found =
            workload_.relations.find(oid - tenant * workload_.tenants.oid_stride);
        return found != nullptr ? describe(*found, tenant) : fmt::format("relation {}", oid);
    };
    switch (tag.type) {
    case LockTagType::relation:
        return relation();
    case LockTagType::page:
        // In a migration's plan, such a lock stands for a stripe of rows.
        return migration_.statements.empty() ? fmt::format("page {} of {}", tag.field3, relation())
                                             : "rows of " + relation();
    case LockTagType::tuple:
        return "a row of " + relation();
    case LockTagType::transaction:
        return fmt::format("transaction {}", tag.field1);
    case LockTagType::virtual_transaction:
        return fmt::format("virtual transaction {}/{}", tag.field1, tag.field2);
    case LockTagType::object:
        return fmt::format("object {} of class {}", tag.field3, tag.field2);
    case LockTagType::advisory:
        break;
    }
    return fmt::format("advisory key {}",
                       static_cast<std::int64_t>(std::uint64_t{tag.field2} << 32 | tag.field3));
}

bool Watcher::has_room(std::size_t entries) {
    constexpr std::size_t max_entries = 100'000;
    if (entries >= max_entries && !std::exchange(is_cut_short_, true))
        timeline_.notes.emplace_back("only the first 100,000 events and stretches of blocking are "
                                     "listed; the totals cover the whole run");
    return entries < max_entries;
}

void Watcher::look() {
    if (waiters_ == 0 && open_.empty()) return;
    std::map<Key, std::uint32_t> seen;
    for (const auto& [request, blockers] : blocked()) {
        LockTag tag = request.tag;
        // A backfill's stripes of one table count as one lock.
        if (tag.type == LockTagType::page && !migration_.statements.empty()) tag.field3 = 0;
        ++seen[{at_[request.slot].client.group, std::bit_cast<std::array<std::uint32_t, 4>>(tag),
                request.mode, blockers}];
    }
    const Duration time = server_->time();
    std::vector<Blocking>& blocking = timeline_.blocking;
    for (const auto& [key, position] : open_)
        blocking[position].until = time;
    std::erase_if(open_, [&](const auto& entry) { return !seen.contains(entry.first); });
    for (const auto& [key, sessions] : seen) {
        if (const auto found = open_.find(key); found != open_.end()) {
            blocking[found->second].sessions = std::max(blocking[found->second].sessions, sessions);
        } else if (has_room(blocking.size())) {
            const auto& [group, tag, mode, blockers] = key;
            open_.emplace(key, blocking.size());
            blocking.push_back({time, time, workload_.groups[group].name, sessions,
                                describe(std::bit_cast<LockTag>(tag)), mode, named(blockers)});
        }
    }
}

void Watcher::close() {
    stalls_.close(timeline_.length);
    // Each backend has a clock of its own, so neighbouring events may have come out of order.
    std::ranges::stable_sort(timeline_.events, {}, &Event::time);
    statements_.restore_skipped_time();
}

}
