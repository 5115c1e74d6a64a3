#include "luck.hpp"

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/output/wording.hpp"
#include "pgcontend/sql/locks.hpp"

#include <fmt/core.h>

namespace pgcontend::rehearse {
namespace {

using namespace std::chrono_literals;

constexpr Duration just_ahead = 1ms;
// The usual run meets anything shorter as a matter of course.
constexpr Duration shortest_obstacle = 20ms;
constexpr std::size_t max_obstacles = 6;

// What a step of the migration must wait for: a lock on this relation that conflicts with `mode`.
struct Need {
    std::uint32_t relation = 0;
    LockMode mode = LockMode::access_share;
    LockTagType type = LockTagType::relation;
};

std::optional<Need> need_of(const Step& step) {
    if (const auto* const await = std::get_if<step::AwaitLockers>(&step))
        return Need{await->relation.first, await->mode};
    const auto* const lock = std::get_if<step::Lock>(&step);
    if (lock == nullptr || relation_in(step) == nullptr) return std::nullopt;
    return Need{lock->target.relation.first, lock->mode, lock->target.type};
}

bool stands_in_way(const step::Lock& lock, const Need& need) {
    const RelationChoice& choice = lock.target.relation;
    return lock.target.type == need.type && need.relation - choice.first < choice.count &&
           conflict(lock.mode, need.mode);
}

// Of a transaction of the traffic, with its key chosen so that it meets `need`. Empty if none does.
std::vector<Step> locks_against(const Transaction& transaction, const std::optional<Need>& need) {
    std::vector<Step> locks{step::Snapshot{}};
    bool meets = !need;
    for (const Step& step : transaction.steps) {
        const auto* const own = std::get_if<step::Lock>(&step);
        if (own == nullptr || relation_in(step) == nullptr) continue;
        step::Lock lock{own->target, own->mode};
        if (need && stands_in_way(lock, *need)) {
            lock.target.relation = {need->relation};
            // The backfill meets it at the last stripe, when it holds all the others.
            lock.target.id += lock.target.id_count - 1;
            lock.target.id_count = 1;
            meets = true;
        }
        locks.emplace_back(lock);
    }
    return meets ? locks : std::vector<Step>{};
}

// Those that are run, with their times, the longest first.
std::vector<std::pair<Duration, std::uint32_t>> long_transactions(const Workload& workload,
                                                                  Duration least) {
    std::set<std::pair<Duration, std::uint32_t>, std::greater<>> found;
    for (const ClientGroup& group : workload.groups)
        for (const WeightedTransaction& entry : group.mix)
            if (!group.once && entry.weight > 0)
                if (const Duration time =
                        own_time_of(workload, workload.transactions[entry.transaction]);
                    time >= least)
                    found.emplace(time, entry.transaction);
    return {found.begin(), found.end()};
}

// By place in the workload's relations.
std::vector<ModeSet> modes_taken_by(const Workload& workload, const ClientGroup& group) {
    std::vector<ModeSet> modes(workload.relations.size());
    for (const WeightedTransaction& entry : group.mix)
        for (const Step& step : workload.transactions[entry.transaction].steps)
            if (const auto* const lock = std::get_if<step::Lock>(&step);
                lock != nullptr && lock->target.type == LockTagType::relation)
                modes[lock->target.relation.first].add(lock->mode);
    return modes;
}

bool can_wait(const step::Lock& lock, std::span<const ModeSet> taken) {
    const RelationChoice& choice = lock.target.relation;
    return lock.target.type == LockTagType::relation && is_weak(lock.mode) &&
           std::ranges::any_of(taken.subspan(choice.first, choice.count),
                               [&](ModeSet modes) { return modes.conflicts_with(lock.mode); });
}

// A trial needs only the transactions that last long enough to cause a timeout.
void thin_out(Workload& workload, const std::set<std::uint32_t>& kept) {
    for (ClientGroup& group : workload.groups) {
        const auto is_short = [&](const WeightedTransaction& entry) {
            return !kept.contains(entry.transaction);
        };
        // A client that runs flat out needs its short transactions to keep its pace.
        if (group.once || (group.rate == 0 && !std::ranges::all_of(group.mix, is_short))) continue;
        const double weight = group.total_weight();
        std::erase_if(group.mix, is_short);
        group.rate = group.mix.empty() ? 0 : group.rate * group.total_weight() / weight;
        if (group.mix.empty()) group.clients = 1;
    }
}

}

std::vector<Obstacle> named_obstacles(Stage& stage, const std::vector<LongSession>& sessions,
                                      unsigned release) {
    using enum LongSession::Kind;
    const Catalog& schema = stage.trace().schema;
    std::vector<Obstacle> obstacles;
    for (const LongSession& session : sessions) {
        const std::string kind = long_session_names.at(static_cast<std::size_t>(session.kind));
        const Oid table =
            blaming("--" + kind, [&] { return table_named(stage.trace(), session.table); });
        const bool is_vacuum = session.kind == autovacuum || session.kind == wraparound;
        const std::string name = fmt::format(
            "{} of {}", session.kind == wraparound ? "wraparound vacuum" : kind, session.table);
        Obstacle obstacle{name,
                          fmt::format("{} {} for {}", session.kind == autovacuum ? "an" : "a", name,
                                      format_duration(session.time)),
                          {},
                          session.time,
                          *session_named("").start - just_ahead,
                          session.kind == autovacuum};
        // A worker takes one partition at a time, and concurrent builds ignore its snapshot.
        std::vector<Oid> locked =
            is_vacuum ? leaves_of(schema, table) : sql::opened_by_planner(schema, {table}, release);
        if (is_vacuum)
            locked.resize(std::min<std::size_t>(locked.size(), 1));
        else
            obstacle.locks.emplace_back(step::Snapshot{});
        const LockMode mode = is_vacuum                ? LockMode::share_update_exclusive
                              : session.kind == writer ? LockMode::row_exclusive
                                                       : LockMode::access_share;
        // The plan stops an index's users at its table.
        for (const Oid oid : locked)
            if (oid < stage.trace().first_new_oid &&
                (!schema.relation(oid).is_index() ||
                 stage.is_in_traffic(oid, LockMode::access_exclusive)))
                obstacle.locks.emplace_back(step::Lock{{.relation = {stage.place_of(oid)}}, mode});
        // Each lock takes the model about a microsecond.
        obstacle.start -= 10us * std::ssize(obstacle.locks);
        obstacles.push_back(std::move(obstacle));
    }
    return obstacles;
}

std::vector<Obstacle> longest_transactions(const Migration& migration, const Timeline& usual) {
    const Workload& workload = migration.workload;
    const auto candidates = long_transactions(workload, shortest_obstacle);
    std::map<std::pair<std::uint32_t, std::size_t>, Obstacle> found; // By transaction, statement.
    for (auto at = migration.statements.begin(); at != migration.statements.end(); ++at) {
        const auto& [place, statement] = *at;
        const auto next = std::next(at);
        const std::vector<Step>& steps = workload.transactions[place.first].steps;
        const std::size_t end =
            next != migration.statements.end() && next->first.first == place.first
                ? next->first.second
                : steps.size();
        if (!usual.statements[statement].begun) continue;
        Duration time = *usual.statements[statement].begun;
        for (const Step& step : std::span(steps).first(end).subspan(place.second)) {
            if (const auto* const sleep = std::get_if<step::Sleep>(&step)) time += sleep->time;
            const std::optional<Need> need = need_of(step);
            if (!need && !is_one_of<step::AwaitSnapshots>(step)) continue;
            for (const auto& [length, number] : candidates) {
                if (found.contains({number, statement})) break;
                const Transaction& transaction = workload.transactions[number];
                std::vector<Step> locks = locks_against(transaction, need);
                if (locks.empty()) continue;
                const Duration start = time - just_ahead - 10us * std::ssize(locks);
                found[{number, statement}] = {"long " + transaction.name,
                                              fmt::format("the traffic's {}, which takes {} s",
                                                          transaction.name,
                                                          output::figure(to_seconds(length))),
                                              std::move(locks),
                                              length,
                                              start,
                                              false,
                                              is_one_of<step::Lock>(step) && is_strong(need->mode)};
                break;
            }
        }
    }
    std::vector<Obstacle> obstacles;
    for (auto& [key, obstacle] : found)
        obstacles.push_back(std::move(obstacle));
    std::ranges::stable_sort(obstacles, std::greater(), [](const Obstacle& obstacle) {
        return std::pair(obstacle.makes_a_queue, obstacle.time);
    });
    obstacles.resize(std::min(obstacles.size(), max_obstacles));
    return obstacles;
}

Migration with_obstacles(Migration migration, const std::vector<Obstacle>& obstacles) {
    Workload& workload = migration.workload;
    for (const Obstacle& obstacle : obstacles) {
        ClientGroup group = session_named(obstacle.name);
        group.start = std::max(obstacle.start, Duration::zero());
        group.mix = {{static_cast<std::uint32_t>(workload.transactions.size())}};
        workload.transactions.push_back({obstacle.name, obstacle.locks});
        workload.transactions.back().steps.emplace_back(step::Sleep{obstacle.time});
        if (obstacle.yields)
            migration.autovacuums.insert(static_cast<std::uint32_t>(workload.groups.size() - 1));
        workload.groups.insert(workload.groups.end() - 1, std::move(group));
    }
    return migration;
}

std::optional<Migration> with_rare_queries(Migration migration, const Timeline& seen) {
    if (std::ranges::none_of(seen.statements, [&](const StatementFate& fate) {
            return fate.hold.value_or(Duration::zero()) + fate.waited >
                   2 * seen.stalls.longest + 100ms;
        }))
        return std::nullopt;
    Workload& workload = migration.workload;
    const std::vector<ModeSet> taken = modes_taken_by(workload, workload.groups.back());
    ClientGroup group{.name = "rare queries", .mix = {}, .think_time = 2ms, .start = {}};
    // Without a weight, it would leave its share of work_per_transaction to the others.
    const step::Compute weight{.weight = workload.mean_weight()};
    // Each has one lock, so that it causes no deadlock that the real query would seldom meet.
    std::vector<Transaction> queries;
    std::set<std::pair<std::uint32_t, LockMode>> asked;
    for (const auto& [time, number] : long_transactions(workload, Duration::zero())) {
        const Transaction& original = workload.transactions[number];
        const std::string name = original.script.empty() ? original.name : original.script;
        for (const Step& step : original.steps)
            if (const auto* const lock = std::get_if<step::Lock>(&step);
                lock != nullptr && can_wait(*lock, taken) &&
                asked.emplace(lock->target.relation.first, lock->mode).second)
                queries.push_back({name, {step::Lock{lock->target, lock->mode}, weight}});
    }
    for (Transaction& query : queries) {
        group.mix.push_back({static_cast<std::uint32_t>(workload.transactions.size())});
        workload.transactions.push_back(std::move(query));
    }
    if (group.mix.empty() || workload.groups.size() >= Workload::max_groups) return std::nullopt;
    workload.groups.insert(workload.groups.begin(), std::move(group));
    std::set<std::uint32_t> autovacuums;
    for (const std::uint32_t number : migration.autovacuums)
        autovacuums.insert(number + 1);
    migration.autovacuums = autovacuums;
    return migration;
}

double chance_of_getting_through(const Settings& settings, const Migration& migration,
                                 const std::vector<Obstacle>& obstacles, Duration timeout) {
    constexpr int trials = 40;
    const auto candidates = long_transactions(migration.workload, timeout / 4);
    std::set<std::uint32_t> kept;
    for (const auto& [time, number] : candidates)
        kept.insert(number);
    Migration thinned = migration;
    thin_out(thinned.workload, kept);
    const Duration longest = candidates.empty() ? Duration::zero() : candidates.front().first;
    Settings trial_settings = settings;
    trial_settings.single_client_tps = 0;

    const int count = candidates.empty() && obstacles.empty() ? 1 : trials;
    int successes = 0;
    for (int trial = 0; trial < count; ++trial) {
        const double part = (trial + 0.5) / count;
        // By then the traffic has as many long transactions running as it ever has.
        const Duration delay = from_seconds(to_seconds(longest) * (1 + part));
        std::vector<Obstacle> remainders = obstacles;
        for (Obstacle& obstacle : remainders) {
            obstacle.start += delay;
            obstacle.time = from_seconds(to_seconds(obstacle.time) * part);
        }
        Migration arrival = with_obstacles(thinned, remainders);
        *arrival.workload.groups.back().start += delay;
        trial_settings.seed = settings.seed + static_cast<std::uint64_t>(trial);
        const Timeline timeline = run(trial_settings, arrival, {}, Until::migration_ends);
        successes += timeline.verdict == Verdict::got_through ? 1 : 0;
    }
    return static_cast<double>(successes) / count;
}

}
