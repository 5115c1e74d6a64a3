// The changes that are worth trying where writers wait for each other, or for the flush.
#include "changes.hpp"
#include "pgcontend/config/load.hpp"
#include "row_what_ifs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::advising {
namespace {

constexpr double least_wait_share = 0.02;
// Those who wait longest may only be queued behind someone who waits for the hot row, so several
// tables are tried.
constexpr std::size_t most_hot_tables = 3;

double share_of(const Result& run, std::initializer_list<WaitEvent> events) {
    double share = 0;
    for (const WaitEvent event : events)
        share += run.share(run.totals.kernel.waits[static_cast<std::size_t>(event)]);
    return share;
}

double row_wait_share(const Result& run) {
    return share_of(run, {"Lock:tuple"_wait, "Lock:transactionid"_wait});
}

Change application_change(const char* key, std::string title, std::string step, Adapt adapt) {
    Change change = adapting(make_change(key, std::move(title), "a change to the application", {}),
                             std::move(adapt));
    change.remedy.steps = {std::move(step)};
    return change;
}

Change row_probe(const char* key, Oid table) {
    Change probe = adapting(make_change(key, key, "", {}),
                            [=](Workload& workload) { free_rows(workload, table); });
    probe.role = Change::Role::probe;
    return probe;
}

void add_for_table(std::vector<Change>& changes, const Situation& now, const HotRows& hot) {
    const Oid table = now.workload.relations.named(hot.table).at(0);
    const auto add = [&](const char* key, std::string title, std::string step, const char* caution,
                         void (*adapt)(Workload&, Oid)) {
        // One that cannot be made here is not worth a mention.
        Workload changed = now.workload;
        adapt(changed, table);
        if (changed == now.workload) return;
        Change change = application_change(key, std::move(title), std::move(step),
                                           [=](Workload& workload) { adapt(workload, table); });
        if (caution != nullptr) change.remedy.cautions = {caution};
        change.family = "hot_row";
        changes.push_back(std::move(change));
    };
    const std::string& name = hot.table;
    add("skip_locked", fmt::format("take jobs from {} with SKIP LOCKED", name),
        "write ... LIMIT 1 FOR UPDATE SKIP LOCKED", "jobs may then finish out of order",
        skip_locked);
    add("no_key_update", fmt::format("lock {} FOR NO KEY UPDATE", name),
        "write FOR NO KEY UPDATE in place of FOR UPDATE, which foreign keys' checks do not wait "
        "for",
        "rows that refer to it can then be added while it is locked", lock_no_key);
    add("hot_row_last", fmt::format("update {} last", name),
        fmt::format("move the update of {} to just before the commit", name),
        "only if no statement in between needs its result, or relies on its lock", update_last);
    add("shorter_hold", fmt::format("halve the time from locking {} to the commit", name),
        "move calls to other services, and other statements, ahead of it or out of the transaction",
        nullptr, shorten_hold);
    add("spread_counter",
        fmt::format("spread each counter in {} over {} rows", name, counter_shards),
        fmt::format("add a column to the key, add to one of {} rows at random, and read their sum",
                    counter_shards),
        "only for a value that is added to, and never checked against a limit", spread_counters);

    changes.push_back(row_probe("rows_of_a_table", table));
    changes.back().frees = hot;
}

void add_commit(std::vector<Change>& changes, const Situation& now) {
    if (now.baseline.totals.kernel.xact.flushed_commits == 0) return;
    Change change = make_change("synchronous_commit", "turn synchronous_commit off",
                                "no restart, but a crash or a failover loses the last commits that "
                                "were reported, by default those of up to 0.6 s",
                                {{"synchronous_commit", std::string("off")}});
    change.remedy.statements = {"ALTER ROLE CURRENT_USER SET synchronous_commit = off;"};
    const std::string present = setting_text(now.settings, "synchronous_commit");
    change.remedy.undo = {
        present == "on"
            ? "ALTER ROLE CURRENT_USER RESET synchronous_commit;"
            : fmt::format("ALTER ROLE CURRENT_USER SET synchronous_commit = {};", present)};
    change.remedy.steps = {"run the SQL as a role whose writes you can afford to lose, and have it "
                           "reconnect; or use SET LOCAL in just those transactions"};
    change.remedy.cautions = {"never for payments, or whatever else was promised to someone; the "
                              "database itself stays consistent"};
    // A flush under a hot row's lock only makes that row's queue longer.
    if (share_of(now.baseline, {"IO:WalSync"_wait, "LWLock:WALWrite"_wait}) >=
        row_wait_share(now.baseline))
        change.removes = {Cause::commit};
    // No other remedy should come tied to the loss of data.
    change.role = Change::Role::unpaired;
    change.loses_data = true;
    changes.push_back(std::move(change));
}

}

void add_write_changes(std::vector<Change>& changes, const Situation& now) {
    const Result& run = now.baseline;
    if (row_wait_share(run) >= least_wait_share) {
        if (run.all_groups().failures[static_cast<std::size_t>(Failure::deadlock)] > 0 ||
            run.totals.kernel.xact.retries > 0)
            changes.push_back(application_change(
                "lock_order", "lock rows in one order",
                "have every transaction take its tables in one order, their rows by ascending key, "
                "and at once in the strongest mode that it will need",
                order_rows));
        std::vector<std::string_view> tables;
        for (const HotRows& hot : run.hot_rows) {
            if (tables.size() == most_hot_tables || hot.wait_share < least_wait_share ||
                std::ranges::count(tables, hot.table) > 0)
                continue;
            tables.emplace_back(hot.table);
            add_for_table(changes, now, hot);
        }
        changes.push_back(row_probe("rows", 0));
        changes.back().removes = {Cause::row_locks};
    }
    add_commit(changes, now);
}

}
