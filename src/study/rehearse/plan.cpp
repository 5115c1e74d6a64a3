// A backfill locks millions of rows, which is more than the model can hold. So its table is cut
// into *stripes*, each a lock of the page type. The backfill takes one after another as it works,
// and a transaction of the traffic takes its row's, in a weak mode, before it locks the row.
#include "plan.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/core.h>

#include <cmath>

namespace pgcontend::rehearse {
namespace {

using namespace std::chrono_literals;
using server::TracedStatement;
using server::TracedStep;
using sql::Concurrently;

constexpr std::size_t max_stripes = 128;
constexpr std::uint64_t max_simulated_batches = 50;
constexpr double steps_to_simulate = 1e7; // Of the traffic, while the migration works.
constexpr Duration shortest_horizon = 2s;

double steps_per_second(const Workload& traffic) {
    constexpr Duration least_time = 100us;
    double total = 0;
    for (const ClientGroup& group : traffic.groups) {
        double steps = 0, seconds = to_seconds(group.think_time);
        for (const WeightedTransaction& entry : group.mix) {
            const Transaction& transaction = traffic.transactions[entry.transaction];
            const double share = entry.weight / group.total_weight();
            steps += share * static_cast<double>(transaction.steps.size() + 10);
            seconds += share * to_seconds(std::max(own_time_of(traffic, transaction), least_time));
        }
        if (steps > 0) total += steps * (group.rate > 0 ? group.rate : group.clients / seconds);
    }
    return total;
}

Duration sleeping_time(const TracedStatement& statement) {
    Duration time{};
    for (const TracedStep& action : statement.actions)
        time += action.time;
    return time;
}

// A statement such as VACUUM FULL has a transaction for each of its tables.
Duration work_on(const std::vector<Oid>& locked, const Estimate& estimate) {
    double all = 0, own = 0;
    for (const auto& [table, seconds] : estimate.seconds_by_table) {
        all += seconds;
        own += std::ranges::count(locked, table) > 0 ? seconds : 0;
    }
    return all > 0 ? from_seconds(to_seconds(estimate.work_time) * own / all) : estimate.work_time;
}

class Planner {
public:
    Planner(Stage& stage, const Estimates& estimates, Duration longest_obstacle)
        : stage_(stage), workload_(stage.workload()), trace_(stage.trace()),
          estimates_(estimates.statements), horizon_(find_horizon()), unrest_(longest_obstacle) {
        add_stripes_to_traffic();
    }

    Plan plan(ClientGroup group) {
        bool is_open = false;
        for (std::size_t index = 0; index < trace_.statements.size(); ++index) {
            const TracedStatement& statement = trace_.statements[index];
            if (!is_open) {
                group.mix.push_back({static_cast<std::uint32_t>(workload_.transactions.size())});
                workload_.transactions.push_back({statement.command.place(), {}});
                entries_ = 0;
                stops_traffic_ = false;
            }
            plan_.migration.statements[next_place()] = index;
            add_statement(statement, estimates_[index]);
            is_open = !statement.ends_transaction;
        }
        plan_.migration.workload = workload_;
        plan_.migration.workload.groups.push_back(std::move(group));
        return std::move(plan_);
    }

private:
    Duration whole_time(std::size_t index) const {
        const Estimate& estimate = estimates_[index];
        return estimate.catalog_time + estimate.work_time +
               (estimate.is_given ? Duration::zero() : sleeping_time(trace_.statements[index]));
    }

    // The longest that any one statement is simulated for.
    Duration find_horizon() const {
        const double affordable =
            std::min(steps_to_simulate / std::max(steps_per_second(workload_), 1.0), 3600.0);
        for (Duration horizon = 1h;; horizon = horizon * 3 / 4) {
            Duration total{};
            for (std::size_t index = 0; index < estimates_.size(); ++index)
                total += std::min(whole_time(index), horizon);
            if (to_seconds(total) <= affordable || horizon <= shortest_horizon)
                return std::max(horizon, shortest_horizon);
        }
    }

    void add_stripes_to_traffic() {
        bool deletes = false;
        for (std::size_t index = 0; index < estimates_.size(); ++index)
            for (const Estimate::Update& update : estimates_[index].updates)
                if (stage_.is_in_traffic(update.table, LockMode::exclusive)) {
                    striped_.insert(stage_.place_of(update.table));
                    deletes |= sql::mentions(trace_.statements[index].command.text, "delete");
                }
        if (striped_.empty()) return;
        stripes_ = std::clamp<std::size_t>(4 * max_stripes / striped_.size(), 1, max_stripes);

        for (Transaction& transaction : workload_.transactions) {
            const bool names_rows = std::ranges::any_of(transaction.steps, is_one_of<step::Row>);
            std::vector<Step> steps;
            for (const Step& step : transaction.steps) {
                const RelationChoice* const table = relation_in(step);
                const auto first =
                    table != nullptr ? striped_.lower_bound(table->first) : striped_.end();
                const bool meets = first != striped_.end() &&
                                   *first < table->first + table->count &&
                                   (names_rows ? waits_for_rows(step, deletes) : may_write(step));
                // A table's lock comes before its rows'.
                if (!names_rows) steps.push_back(step);
                if (meets)
                    steps.emplace_back(step::Lock{{LockTagType::page, *table, 0, 0, stripes_},
                                                  LockMode::row_exclusive});
                if (names_rows) steps.push_back(step);
            }
            transaction.steps = std::move(steps);
        }
    }

    // A check of a foreign key waits for a row that is deleted, but not for one that is updated.
    static bool waits_for_rows(const Step& step, bool deletes) {
        const auto* const row = std::get_if<step::Row>(&step);
        return row != nullptr && row->action != step::Row::Action::insert &&
               row->wait != WaitPolicy::skip_locked && (deletes || row->mode != RowMode::key_share);
    }

    static bool may_write(const Step& step) {
        const auto* const lock = std::get_if<step::Lock>(&step);
        return lock != nullptr && lock->target.type == LockTagType::relation &&
               lock->mode == LockMode::row_exclusive;
    }

    std::vector<Step>& steps() { return workload_.transactions.back().steps; }
    StepPlace next_place() {
        return {static_cast<std::uint32_t>(workload_.transactions.size() - 1), steps().size()};
    }

    bool can_stop_traffic(const TracedStatement& statement, const Estimate& estimate) {
        has_advisory_lock_ |= std::ranges::any_of(statement.actions, [](const TracedStep& action) {
            return action.kind == TracedStep::Kind::lock && action.relation == 0;
        });
        return has_advisory_lock_ || !estimate.updates.empty() ||
               std::ranges::any_of(statement.actions, [&](const TracedStep& action) {
                   return action.kind == TracedStep::Kind::lock &&
                          (stage_.is_in_traffic(action.relation, action.mode) ||
                           action.mode == LockMode::access_exclusive);
               });
    }

    void add_statement(const TracedStatement& statement, const Estimate& estimate) {
        const auto index = static_cast<std::size_t>(&estimate - estimates_.data());
        const Duration limit = statement.statement_timeout;
        const Duration whole = whole_time(index);
        const Duration lasts = limit > Duration::zero() ? std::min(whole, limit) : whole;
        const sql::Words words(statement.command.text);
        const Concurrently kind = sql::concurrently(words);
        stops_traffic_ |= kind == Concurrently::no || kind == Concurrently::detach
                              ? can_stop_traffic(statement, estimate)
                              : has_advisory_lock_;
        // Work that stops nobody need only outlast the obstacles, and the queues of earlier work.
        const Duration horizon =
            stops_traffic_ ? horizon_ : std::min(horizon_, shortest_horizon + 3 * unrest_);
        if (stops_traffic_)
            unrest_ += std::min(lasts / static_cast<std::int64_t>(estimate.batches), horizon_);
        // Batches are simulated at their own pace, since a stall lasts as long as one of them.
        scale_ =
            lasts > horizon && estimate.batches == 1 ? to_seconds(horizon) / to_seconds(lasts) : 1;
        if (scale_ < 1 && stops_traffic_)
            plan_.notes.push_back(fmt::format(
                "{} was simulated for {:.1f} s of its {:.1f} s. Its stall is given in full, but "
                "any queue would be longer and drain later than is shown",
                statement.command.place(), to_seconds(horizon), to_seconds(lasts)));
        const Duration skipped = from_seconds(to_seconds(lasts) * (1 - scale_));
        steps().emplace_back(step::Timeouts{statement.lock_timeout,
                                            limit > Duration::zero() ? limit - skipped : limit});

        // What is left, an invalid index of that name or a pending detach, is in a retry's way.
        if (kind == Concurrently::detach ||
            (kind == Concurrently::create_index && !words.has({"concurrently", "on"})))
            plan_.migration.unrepeatable.insert(index);
        nowait_ = words.begins({"lock"}) && words.has({"nowait"});
        tries_ = lower_case(statement.command.text).find("pg_try_advisory") != std::string::npos;
        if (kind == Concurrently::no)
            add_plain(statement, estimate);
        else if (kind == Concurrently::detach)
            add_concurrent_detach(statement, estimate);
        else
            add_concurrent_index(statement, estimate, kind);
    }

    // All the work comes after all the locks, which is the worse order where it is not the true
    // one.
    void add_plain(const TracedStatement& statement, const Estimate& estimate) {
        const auto phases =
            1 + std::ranges::count(statement.actions, TracedStep::Kind::commit, &TracedStep::kind);
        std::vector<Oid> locked; // Since the last commit.
        for (const TracedStep& action : statement.actions) {
            if (action.kind == TracedStep::Kind::lock) {
                lock(action);
                locked.push_back(action.relation);
            } else if (action.kind == TracedStep::Kind::sleep && !estimate.is_given) {
                sleep(action.time);
            } else if (action.kind == TracedStep::Kind::commit) {
                sleep(estimate.catalog_time / phases);
                if (estimate.updates.empty() && !locked.empty()) sleep(work_on(locked, estimate));
                steps().emplace_back(step::Commit{});
                locked.clear();
            }
        }
        fill_lock_table(statement.lock_entries);
        sleep(estimate.catalog_time / phases);
        if (estimate.batches > 1)
            update_in_batches(estimate);
        else if (phases > 1 && estimate.updates.empty() && !locked.empty())
            sleep(work_on(locked, estimate));
        else
            work(estimate);
        for (const TracedStep& action : statement.actions)
            if (action.kind == TracedStep::Kind::unlock)
                steps().emplace_back(step::Unlock{target_of(action), action.mode, action.scope});
    }

    void add_concurrent_index(const TracedStatement& statement, const Estimate& estimate,
                              Concurrently kind) {
        std::vector<Oid> tables;
        for (const TracedStep& action : statement.actions)
            if (action.kind == TracedStep::Kind::lock &&
                action.mode == LockMode::share_update_exclusive &&
                trace_.schema.relation(action.relation).has_file() &&
                std::ranges::count(tables, action.relation) == 0)
                tables.push_back(action.relation);
        if (tables.empty()) return sleep(estimate.catalog_time + estimate.work_time);

        for (const Oid oid : tables) {
            const LockTarget table{.relation = {stage_.place_of(oid)}};
            const auto await = [&](LockMode mode) {
                steps().emplace_back(step::Commit{});
                steps().emplace_back(step::AwaitLockers{table.relation, mode});
            };
            const Duration work = estimate.work_time / std::ssize(tables);
            constexpr LockMode mode = LockMode::share_update_exclusive;
            steps().emplace_back(step::Lock{table, mode, LockScope::session});
            sleep(estimate.catalog_time / std::ssize(tables));
            if (kind == Concurrently::drop_index) {
                sleep(work);
            } else {
                await(LockMode::share);
                sleep(work * 2 / 3); // The build.
                await(LockMode::share);
                sleep(work / 3); // The validation.
                steps().emplace_back(step::Commit{});
                steps().emplace_back(step::AwaitSnapshots{});
            }
            // The old index is marked dead, and then dropped.
            if (kind != Concurrently::create_index) {
                await(LockMode::access_exclusive);
                await(LockMode::access_exclusive);
            }
            steps().emplace_back(step::Unlock{table, mode, LockScope::session});
        }
    }

    void add_concurrent_detach(const TracedStatement& statement, const Estimate& estimate) {
        for (const TracedStep& action : statement.actions) {
            if (action.kind == TracedStep::Kind::lock) lock(action);
            if (action.kind != TracedStep::Kind::await || action.relation == 0) continue;
            const LockTarget parent{.relation = {stage_.place_of(action.relation)}};
            sleep(estimate.catalog_time);
            steps().emplace_back(step::Commit{});
            steps().emplace_back(step::AwaitLockers{parent.relation, LockMode::access_exclusive});
            steps().emplace_back(step::Lock{parent, LockMode::share_update_exclusive});
        }
        sleep(estimate.catalog_time + estimate.work_time);
    }

    LockTarget target_of(const TracedStep& action) {
        if (action.relation == 0) return {LockTagType::advisory, {}, 0, action.advisory_key};
        // The planner opens every index of a table, though a workload may not say so.
        const Relation& relation = trace_.schema.relation(action.relation);
        const bool stops_planning = relation.is_index() &&
                                    action.mode == LockMode::access_exclusive &&
                                    !stage_.is_in_traffic(relation.oid, action.mode);
        return {.relation = {stage_.place_of(stops_planning ? relation.parent : relation.oid)}};
    }

    void lock(const TracedStep& action) {
        steps().emplace_back(step::Lock{target_of(action), action.mode, action.scope, nowait_,
                                        tries_ && action.relation == 0});
        ++entries_;
    }

    // For the locks that stop nobody, such as those on what is dropped with a table.
    void fill_lock_table(std::size_t entries) {
        for (; entries_ < entries; ++entries_)
            steps().emplace_back(
                step::Lock{{LockTagType::object, {}, 0, entries_}, LockMode::access_exclusive});
    }

    void sleep(Duration time) {
        const Duration simulated = from_seconds(to_seconds(time) * scale_);
        if (simulated < time && scale_ < 1)
            plan_.migration.skipped[next_place()] = {time - simulated, stops_traffic_};
        steps().emplace_back(step::Sleep{simulated});
    }

    void lock_stripe(Oid table, std::uint64_t stripe) {
        steps().emplace_back(step::Lock{{LockTagType::page, {stage_.place_of(table)}, 0, stripe},
                                        LockMode::exclusive});
    }

    bool is_striped(Oid table) {
        return stage_.find(table) != nullptr && striped_.contains(stage_.place_of(table));
    }

    void work(const Estimate& estimate) {
        if (estimate.updates.empty()) return sleep(estimate.work_time);
        for (const Estimate::Update& update : estimate.updates) {
            const Duration time =
                from_seconds(to_seconds(estimate.work_time) * update.share_of_time);
            const auto stripes = std::max<std::int64_t>(
                std::llround(update.share_of_rows * static_cast<double>(stripes_)), 1);
            if (!is_striped(update.table)) {
                sleep(time);
                continue;
            }
            for (std::int64_t stripe = 0; stripe < stripes; ++stripe) {
                lock_stripe(update.table, static_cast<std::uint64_t>(stripe));
                sleep(time / stripes);
            }
        }
    }

    void update_in_batches(const Estimate& estimate) {
        const Duration each = estimate.work_time / static_cast<std::int64_t>(estimate.batches);
        const auto affordable =
            static_cast<std::uint64_t>(horizon_ / std::max<Duration>(each, 1us));
        const std::uint64_t batches =
            std::min({estimate.batches, max_simulated_batches, affordable + 1});
        const std::uint64_t stripes = std::max<std::uint64_t>(stripes_ / estimate.batches, 1);
        for (std::uint64_t batch = 0; batch < batches; ++batch) {
            const Oid table = estimate.updates[batch % estimate.updates.size()].table;
            for (std::uint64_t stripe = 0; stripe < stripes && is_striped(table); ++stripe)
                lock_stripe(table, (batch * stripes + stripe) % stripes_);
            sleep(each);
            steps().emplace_back(step::Commit{});
        }
        // The other batches are like these. Nobody waits through the sleep that stands for them.
        const Duration rest = estimate.work_time - each * static_cast<std::int64_t>(batches);
        const Duration simulated = std::min<Duration>(rest, 1s);
        if (simulated < rest) plan_.migration.skipped[next_place()] = {rest - simulated, false};
        steps().emplace_back(step::Sleep{simulated});
    }

    Stage& stage_;
    Workload& workload_;
    const server::Trace& trace_;
    const std::vector<Estimate>& estimates_;
    Duration horizon_;
    std::set<std::uint32_t> striped_; // Places in the workload.
    std::uint64_t stripes_ = 1;       // In each of them.
    Plan plan_;
    Duration unrest_; // The longest obstacle's time, and that for which traffic has been stopped.
    bool has_advisory_lock_ = false;

    // Of the current transaction.
    std::size_t entries_ = 0; // In the lock table.
    bool stops_traffic_ = false;

    // Of the current statement.
    double scale_ = 1; // The share of its time that is simulated.
    bool nowait_ = false;
    bool tries_ = false;
};

}

Duration own_time_of(const Workload& workload, const Transaction& transaction) {
    Duration time = WorkSplit(workload, workload.work_per_transaction).of(transaction);
    for (const Step& step : transaction.steps)
        if (const auto* const sleep = std::get_if<step::Sleep>(&step)) time += sleep->time;
    return time;
}

Plan plan_migration(Stage& stage, const Estimates& estimates, std::uint32_t retries,
                    const Request& request) {
    ClientGroup group = session_named(std::string(migration_name));
    group.retries = retries;
    group.retry_pause = request.retry_pause;
    group.every_tenant = true;
    Duration longest_obstacle{};
    for (const LongSession& session : request.sessions)
        longest_obstacle = std::max(longest_obstacle, session.time);
    return Planner(stage, estimates, longest_obstacle).plan(std::move(group));
}

}
