#include "remedies.hpp"

#include "../advise/statements.hpp"
#include "../advise/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::diagnosis {
namespace {

using Part = SeenTransaction::Part;

bool has_key(const Remedy& remedy, std::string_view key) {
    return std::ranges::count(remedy.keys, key) > 0;
}

void rule_out(Advice& advice, std::string_view key) {
    for (std::vector<Remedy>* remedies : {&advice.remedies, &advice.will_not_help})
        std::erase_if(*remedies, [&](const Remedy& remedy) { return has_key(remedy, key); });
}

// What the statements show of how one table's rows are used.
struct RowUse {
    bool is_added_to = false;
    bool is_overwritten = false; // Somebody sets a value that is no sum.
    bool is_held_over = false;   // Somebody does more while holding one.
    bool is_read_back = false;   // Somebody goes on with the new value, or tests it.
    bool is_referred_to = false; // By a foreign key's check.
    bool is_selected_for_update = false;
    bool is_deleted = false;
};

RowUse use_of(const Findings& found, std::size_t hotspot) {
    const Oid table = found.contention.hotspots[hotspot].table;
    RowUse use;
    for (const SeenTransaction& transaction : found.traffic.transactions)
        for (const Part& part : transaction.parts) {
            const auto claims = found.contention.claims.find(part.profile->number);
            if (claims == found.contention.claims.end()) continue;
            const auto claim = std::ranges::find(claims->second, hotspot, &Claim::hotspot);
            if (claim == claims->second.end()) continue;
            use.is_referred_to |= claim->row.mode == RowMode::key_share;
            if (claim->row.mode == RowMode::update)
                (claim->row.action == step::Row::Action::lock ? use.is_selected_for_update
                                                              : use.is_deleted) = true;
            // Otherwise a function or a trigger locks the row, and may do anything.
            const sql::Outline& outline = part.profile->outline();
            const bool is_target =
                found.relations.table_of(found.relations.named(outline.table, part.takes)) == table;
            use.is_added_to |= is_target && outline.accumulates;
            use.is_overwritten |= is_target && outline.writes() && !outline.accumulates;
            use.is_read_back |= is_target && outline.uses_result;
            use.is_held_over |=
                transaction.is_block || !is_target ||
                part.profile->sessions[Spent::sleep] > part.profile->sessions[Spent::cpu];
        }
    return use;
}

void rule_out_for_rows(Findings& found) {
    for (std::size_t number = 0; number < found.contention.hotspots.size(); ++number) {
        const RowUse use = use_of(found, number);
        const std::string name = ' ' + found.contention.hotspots[number].name + ' ';
        const auto is_ruled_out = [&](const Remedy& remedy) {
            return remedy.title.find(name) != std::string::npos &&
                   (((use.is_overwritten || use.is_read_back) &&
                     has_key(remedy, "spread_counter")) ||
                    (use.is_read_back && has_key(remedy, "hot_row_last")) ||
                    (!use.is_held_over &&
                     (has_key(remedy, "hot_row_last") || has_key(remedy, "shorter_hold"))));
        };
        std::erase_if(found.advice.remedies, is_ruled_out);
        std::erase_if(found.advice.will_not_help, is_ruled_out);
    }
}

bool uses_session_locks(const Findings& found) {
    return std::ranges::any_of(
               found.contention.hotspots,
               [](const Hotspot& one) { return one.held_between_transactions > 0; }) ||
           std::ranges::any_of(found.profiles, [](const Profile& profile) {
               return profile.outline().function.ends_with("advisory_lock") ||
                      profile.outline().function.starts_with("pg_advisory_unlock");
           });
}

void halve_holds(Workload& workload) {
    for (Transaction& transaction : workload.transactions)
        for (bool holds = false; Step & step : transaction.steps) {
            if (const auto* lock = std::get_if<step::Lock>(&step))
                holds |=
                    lock->target.type != LockTagType::transaction && lock->mode >= LockMode::share;
            if (auto* sleep = std::get_if<step::Sleep>(&step); sleep != nullptr && holds)
                sleep->time /= 2;
            if (auto* compute = std::get_if<step::Compute>(&step); compute != nullptr && holds)
                compute->time /= 2;
        }
}

void add_shorter_hold(Advice& advice, const Question& question) {
    std::vector changes{advising::adapting(
        advising::make_change("shorter_hold", "halve the time for which that lock is held",
                              "a change to the application", {}),
        halve_holds)};
    changes[0].remedy.steps = {"take the lock later, and move calls to other services out from "
                               "under it; or lock only what each transaction needs, with more keys "
                               "or a weaker mode"};
    advising::Trials trials(
        question, question.settings, [](Workload&) {}, advice.rate > 0);
    trials.screen("runs with a shorter hold", changes);
    if (changes[0].remedy.gain < least_gain) return;
    if (!question.is_hasty) trials.confirm(changes);
    const Remedy& remedy = changes[0].remedy;
    advice.remedies.insert(std::ranges::find_if(advice.remedies,
                                                [&](const Remedy& other) {
                                                    return other.gain && other.gain < remedy.gain;
                                                }),
                           remedy);
}

// The usual advice, to add a condition on the key, would puzzle somebody who has one.
void explain_pruning(Findings& found) {
    if (found.advice.overflows.empty()) return;
    const auto worst =
        std::ranges::find(found.traffic.transactions, found.advice.overflows.front().transaction,
                          &SeenTransaction::name);
    if (worst == found.traffic.transactions.end()) return;
    const Part& part = *std::ranges::max_element(worst->parts, {},
                                                 [](const Part& one) { return one.takes.size(); });
    for (Remedy& remedy : found.advice.remedies) {
        if (!has_key(remedy, "prune")) continue;
        remedy.title += ", above all in " + part.profile->label();
        if (part.profile->outline().reads_clock)
            remedy.steps = {"the planner cannot prune by now() or current_date, so compute the "
                            "time in the application and send it as a value"};
    }
}

}

void tailor_remedies(Findings& findings, const Question& question) {
    Advice& advice = findings.advice;
    // A watch does not show which pages are read, so the model's pool is not the server's.
    rule_out(advice, "shared_buffers");
    if (!findings.request.machine) rule_out(advice, "cores");
    if (uses_session_locks(findings)) rule_out(advice, "pool");
    rule_out_for_rows(findings);
    if (std::ranges::count(advice.limit, Cause::lock_conflicts) > 0)
        add_shorter_hold(advice, question);
    explain_pruning(findings);
}

void add_remedies_for_rows(Findings& findings) {
    const std::vector<Hotspot>& hotspots = findings.contention.hotspots;
    const auto hottest = std::ranges::max_element(hotspots, {}, &Hotspot::waiters);
    if (hottest == hotspots.end() || hottest->table == 0) return;
    const RowUse use = use_of(findings, static_cast<std::size_t>(hottest - hotspots.begin()));
    const auto add = [&](const char* key, std::string title, std::string step) -> Remedy& {
        Remedy remedy =
            advising::make_change(key, std::move(title), "a change to the application", {}).remedy;
        remedy.steps = {std::move(step)};
        return findings.advice.remedies.emplace_back(std::move(remedy));
    };
    if (use.is_referred_to && use.is_selected_for_update && !use.is_deleted)
        add("no_key_update", "lock " + hottest->name + " FOR NO KEY UPDATE",
            "write it in place of FOR UPDATE, and foreign keys' checks will not wait")
            .cautions = {"rows that refer to it can then be added while it is locked"};
    if (use.is_added_to && !use.is_overwritten && !use.is_read_back)
        add("spread_counter", "spread each counter in " + hottest->name + " over several rows",
            "add a column to the key, add to one of the rows at random, and read their sum")
            .cautions = {"only for a value that is never checked against a limit"};
    if (use.is_held_over)
        add("shorter_hold", "shorten the time from locking " + hottest->name + " to the commit",
            "move calls to other services, and other statements, ahead of it or out of the "
            "transaction");
}

// The model cannot tell the delay from the flush, so it gives no gain.
void add_remedy_for_commit_delay(Findings& findings, bool is_managed) {
    const Duration delay = findings.settings.commit_delay;
    const Sessions& sessions = findings.measures.sessions;
    const bool holds_up = findings.bottleneck == "commit" ||
                          (findings.bottleneck == "row_locks" && sessions[Spent::commit] > 0.5);
    if (!holds_up || delay == Duration::zero() || 2 * delay < findings.fit.unknowns.flush_time)
        return;
    Remedy remedy;
    remedy.keys = {"commit_delay"};
    remedy.title = fmt::format("lower commit_delay from {:g} ms, which is most of each commit",
                               to_milliseconds(delay));
    remedy.statements = {"ALTER SYSTEM SET commit_delay = 0;", "SELECT pg_reload_conf();"};
    remedy.undo = {
        fmt::format("ALTER SYSTEM SET commit_delay = {};", delay / std::chrono::microseconds(1)),
        "SELECT pg_reload_conf();"};
    remedy.cost = "more flushes, each for fewer commits";
    if (is_managed) {
        remedy.statements.pop_back();
        remedy.undo.pop_back();
        advising::use_parameters(remedy.statements, remedy.undo, remedy.steps);
    }
    findings.advice.remedies.insert(findings.advice.remedies.begin(), remedy);
}

void add_remedy_for_deadlocks(Findings& findings) {
    if (findings.recording.deadlocks.value_or(0) == 0) return;
    Remedy remedy;
    remedy.keys = {"lock_order"};
    remedy.title = "take locks in one order, to end the deadlocks";
    remedy.steps = {"the server's log names the statements in each deadlock; have them take their "
                    "tables in one order, and their rows by ascending key"};
    remedy.cost = "a change to the application";
    // Deadlocks that the model lacks are the likeliest reason for it to disagree.
    std::vector<Remedy>& remedies = findings.advice.remedies;
    remedies.insert(findings.verdict == Findings::Verdict::disagrees ? remedies.begin()
                                                                     : remedies.end(),
                    remedy);
}

}
