#include "statement_log.hpp"

#include "pgcontend/lock/mode_set.hpp"

namespace pgcontend::rehearse {
namespace {

// `own` is the migration's, which names one relation or key.
bool may_block(const step::Lock& own, const step::Lock& other) {
    const LockTarget& target = other.target;
    return own.target.type == target.type && conflict(own.mode, other.mode) &&
           (target.type == LockTagType::advisory
                ? own.target.id - target.id < target.id_count
                : own.target.relation.first - target.relation.first < target.relation.count);
}

}

StatementLog::StatementLog(const Migration& migration, StallCounter& stalls, Timeline& timeline)
    : migration_(migration), stalls_(stalls), timeline_(timeline) {
    timeline.statements.resize(migration.statements.size());
}

std::size_t StatementLog::statement_at(std::size_t step) const {
    return std::prev(migration_.statements.upper_bound({at_->first, step}))->second;
}

void StatementLog::on_step(const Transaction& transaction, std::size_t index, Duration time) {
    if (migration_.statements.empty()) return;
    at_ = {static_cast<std::uint32_t>(&transaction - migration_.workload.transactions.data()),
           index};
    const std::size_t statement = statement_at(index);
    StatementFate& fate = timeline_.statements[statement];
    fate.begun = fate.begun.value_or(time);
    if (migration_.statements.contains(*at_)) has_committed_inside_ = false;

    const Step& step = transaction.steps[index];
    has_committed_inside_ |= is_one_of<step::Commit>(step);
    const auto* const sleep = std::get_if<step::Sleep>(&step);
    if (sleep == nullptr) return;
    held_since_.try_emplace(statement, time);
    if (const auto skipped = migration_.skipped.find(*at_); skipped != migration_.skipped.end())
        stalls_.skip(time, sleep->time, skipped->second);
}

void StatementLog::on_wait(bool is_waiting, Duration time) {
    if (is_waiting)
        waiting_since_ = time;
    else if (at_)
        timeline_.statements[statement_at(at_->second)].waited += time - waiting_since_;
}

void StatementLog::on_ending(bool commits, Duration time) {
    if (!at_) return;
    StatementFate& last = timeline_.statements[statement_at(at_->second)];
    last.has_failed = !commits;
    last.has_failed_halfway |= !commits && has_committed_inside_;
    for (const auto& [statement, since] : held_since_) {
        StatementFate& fate = timeline_.statements[statement];
        fate.hold = std::max(fate.hold.value_or(Duration::zero()),
                             stalls_.unskipped(time) - stalls_.unskipped(since));
        fate.has_failed &= !commits;
    }
    held_since_.clear();
    at_.reset();
}

std::optional<std::size_t> StatementLog::culprit_of(const Step& step, bool others_are_stalled) {
    if (const auto* const wanted = std::get_if<step::Lock>(&step); wanted != nullptr && at_) {
        const std::vector<Step>& steps = migration_.workload.transactions[at_->first].steps;
        for (std::size_t index = 0; index <= at_->second; ++index)
            if (const auto* const own = std::get_if<step::Lock>(&steps[index]);
                own != nullptr && may_block(*own, *wanted))
                return last_culprit_ = statement_at(index);
    }
    // An advisory lock of the session's may have been taken in an earlier transaction.
    if (const auto* const wanted = std::get_if<step::Lock>(&step);
        wanted != nullptr && wanted->target.type == LockTagType::advisory)
        for (const auto& [place, statement] : migration_.statements) {
            const std::vector<Step>& steps = migration_.workload.transactions[place.first].steps;
            const auto* const own = std::get_if<step::Lock>(&steps[place.second + 1]);
            if (own != nullptr && own->scope == LockScope::session && may_block(*own, *wanted) &&
                timeline_.statements[statement].begun && timeline_.verdict == Verdict::unfinished)
                return last_culprit_ = statement;
        }
    return others_are_stalled ? std::optional(last_culprit_) : std::nullopt;
}

void StatementLog::restore_skipped_time() {
    if (migration_.skipped.empty()) return;
    const auto restore = [&](auto&... times) { ((times = stalls_.unskipped(times)), ...); };
    restore(timeline_.length, timeline_.ended, timeline_.peak.time, timeline_.stalls.longest_from,
            timeline_.stalls.last_end);
    for (Event& event : timeline_.events)
        restore(event.time);
    for (Blocking& blocking : timeline_.blocking)
        restore(blocking.from, blocking.until);
    for (Sample& sample : timeline_.series)
        restore(sample.time);
}

}
