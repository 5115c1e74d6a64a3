#include "sampler.hpp"

#include "look.hpp"

#include <fmt/format.h>

#include <set>

namespace pgcontend::server {
namespace {

using namespace std::chrono_literals;
using observe::Activity, observe::Pid;

// Shares of the time. The last two hold the lock table's partitions, and make up 1% together.
constexpr double activity_share = 0.015;
constexpr double look_share = 0.0085;
constexpr double blockers_share = 0.0015;

constexpr Duration least_mean_pause = 10ms;
constexpr Duration pause_between_blockers = 250ms;
constexpr std::size_t most_waiters_asked = 64;
// A session that has been idle for longer says nothing of the present traffic.
constexpr Duration long_idle = 1s;

std::string activity_statement() {
    return fmt::format(R"(
SELECT pid, backend_type, state, wait_event_type || ':' || wait_event, {}, {}, {},
       backend_xid IS NOT NULL, datid, query_id, query, usesysid::regrole, application_name
FROM pg_stat_get_activity(NULL) WHERE pid <> pg_backend_pid() ORDER BY pid{};)",
                       epoch_of("xact_start"), epoch_of("query_start"), epoch_of("state_change"),
                       own_query_mark);
}

std::string activity_again_statement() {
    return fmt::format("SELECT pid, {} FROM pg_stat_get_activity(NULL){};",
                       epoch_of("state_change"), own_query_mark);
}

std::string blockers_statement(const std::set<Pid>& waiters) {
    return fmt::format("SELECT waiter, blocker FROM unnest('{{{}}}'::int[]) waiter, "
                       "unnest(pg_blocking_pids(waiter)) blocker{};",
                       fmt::join(waiters, ","), own_query_mark);
}

std::string clock_statement() {
    return fmt::format("SELECT {}{};", epoch_of("clock_timestamp()"), own_query_mark);
}

std::string closing_statements() {
    return fmt::format(R"(
SELECT sum(pg_stat_get_db_xact_commit(oid)), sum(pg_stat_get_db_xact_rollback(oid)),
       {0}, {1} FROM pg_database{2};
ROLLBACK{2})",
                       epoch_of("statement_timestamp()"), epoch_of("clock_timestamp()"),
                       own_query_mark);
}

Activity::State state_from(const std::string& state) {
    if (state.starts_with("idle in")) return Activity::State::idle_in_transaction;
    return state == "active" || state.starts_with("fastpath") ? Activity::State::active
                                                              : Activity::State::idle;
}

Activity::Kind kind_from(const std::string& backend_type) {
    if (backend_type == "client backend") return Activity::Kind::client;
    return backend_type == "parallel worker" ? Activity::Kind::parallel_worker
                                             : Activity::Kind::background;
}

// Returns the rows that are left.
std::size_t drop_bystanders(observe::Sample& sample) {
    std::set<Pid> involved;
    for (const auto& [waiter, blockers] : sample.blockers)
        involved.insert(blockers.begin(), blockers.end());
    if (sample.look)
        for (const observe::Holder& holder : sample.look->holders)
            if (holder.locks > 0) involved.insert(holder.pid);
    std::erase_if(sample.sessions, [&](const Activity& session) {
        return !involved.contains(session.pid) && !sample.blockers.contains(session.pid) &&
               (session.kind == Activity::Kind::background ||
                (session.state == Activity::State::idle &&
                 sample.at - session.state_change > long_idle));
    });
    return sample.sessions.size() + (sample.look ? sample.look->holders.size() : 0);
}

}

Sampler::Sampler(Connection& connection, observe::Recording& recording, Numbering& numbering,
                 Oid database, Duration time)
    : connection_(connection), recording_(recording), numbering_(numbering), database_(database),
      time_(time), activity_(activity_share), looks_(look_share), blockers_(blockers_share),
      jitter_(std::random_device{}()) {}

void Sampler::sample() {
    // The first sample fills our backend's caches, which a look should not be charged for.
    const bool with_look = looks_.is_due() && !recording_.samples.empty();
    const Deputies deputies = blockers_.is_due() ? choose_deputies() : Deputies{};
    const auto start = Allowance::Clock::now();
    try {
        connection_.recover();
        take(with_look, deputies);
        if (recording_.samples.size() == 1) weigh_first_look();
    } catch (const ServerError& error) {
        const Duration cost = Allowance::Clock::now() - start;
        if (with_look) {
            looks_.spend(cost);
            if (recording_.notes.empty())
                recording_.notes.push_back(
                    fmt::format("a reading of pg_locks failed: {}", error.what()));
        }
        if (!deputies.empty()) blockers_.spend(cost);
        activity_.spend({}, std::max<Duration>(cost, 200ms));
        throw;
    }
}

// Nothing tells how many locks there are without stopping the lock table to copy them all, and no
// timeout cuts that short. So the first look is judged by how many the connections have room for.
void Sampler::weigh_first_look() {
    constexpr double always_affordable = 250'000;
    constexpr double seconds_a_lock = 1e-6;
    const double locks =
        recording_.samples.front().connections *
        std::strtod(recording_.setting("max_locks_per_transaction").c_str(), nullptr);
    const double seconds_needed = locks * seconds_a_lock / (look_share + blockers_share);
    if (locks <= always_affordable || seconds_needed <= to_seconds(time_)) return;
    looks_.spend({}, std::chrono::days(1));
    recording_.notes.push_back(fmt::format(
        "pg_locks was not read, since the connections have room for {:.0f} locks, and copying so "
        "many could stall the server for {:.1f} s; a watch of {:.0f} s or more reads it",
        locks, locks * seconds_a_lock, std::ceil(seconds_needed)));
}

// Each call of pg_blocking_pids() takes every partition. So in a long queue only the first few are
// asked about, and the first with each statement and wait, who then stands for the others.
Sampler::Deputies Sampler::choose_deputies() const {
    if (recording_.samples.empty()) return {};
    std::vector<Activity> waiters;
    for (const Activity& session : recording_.samples.back().sessions)
        if (recording_.waits[session.wait].starts_with("Lock:")) waiters.push_back(session);
    std::ranges::stable_sort(waiters, {}, &Activity::query_start);

    Deputies deputies;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Pid> firsts;
    for (const Activity& waiter : waiters) {
        const std::pair kind(waiter.statement, waiter.wait);
        if (firsts.size() < most_waiters_asked / 2) firsts.emplace(kind, waiter.pid);
        if (deputies.size() < most_waiters_asked / 2)
            deputies[waiter.pid] = waiter.pid;
        else if (firsts.contains(kind))
            deputies[waiter.pid] = firsts[kind];
    }
    return deputies;
}

void Sampler::take(bool with_look, const Deputies& deputies) {
    std::set<Pid> asked;
    for (const auto& [waiter, deputy] : deputies)
        asked.insert(deputy);
    std::string sql = visit_opening(connection_.target()) + activity_statement();
    if (with_look) sql += clock_statement() + look_statements() + activity_again_statement();
    if (!asked.empty()) sql += clock_statement() + blockers_statement(asked) + clock_statement();
    const std::vector<Rows> results = connection_.ask_all(sql + closing_statements());

    auto result = results.begin() + 1;
    const auto next_clock = [&] { return time_in(*result++, 0, 0); };
    const Duration began = next_clock();
    if (recording_.samples.empty()) recording_.origin = began;
    observe::Sample sample;
    sample.at = began - recording_.origin;
    // A clock that is set back must not put samples out of order.
    if (!recording_.samples.empty()) sample.at = std::max(sample.at, recording_.samples.back().at);
    read_sessions(*result++, sample);

    Duration lock_costs{};
    if (with_look) {
        const Duration from = next_clock();
        sample.look = read_look(*result++, database_, numbering_);
        sample.look->cost = std::max(next_clock() - from, Duration{});
        looks_.spend(sample.look->cost, 2 * least_mean_pause);
        lock_costs += sample.look->cost;
        mark_steady(*result++, sample);
    }
    if (!asked.empty()) {
        const Duration from = next_clock();
        read_blockers(*result++, deputies, sample);
        const Duration cost = next_clock() - from;
        blockers_.spend(cost, pause_between_blockers);
        lock_costs += cost;
    }
    read_counters(*result, sample);

    const Duration cost = time_in(*result, 0, 3) - time_in(*result, 0, 2) - lock_costs;
    pace(std::max(cost, Duration{}), drop_bystanders(sample));
    recording_.samples.push_back(std::move(sample));
}

void Sampler::read_sessions(const Rows& rows, observe::Sample& sample) {
    identities_.clear();
    const observe::Sample* const last =
        recording_.samples.empty() ? nullptr : &recording_.samples.back();
    for (int row = 0; row < rows.size(); ++row) {
        const auto time = [&](int column) {
            return rows.is_null(row, column) ? Duration{}
                                             : time_in(rows, row, column) - recording_.origin;
        };
        Activity session{.pid = rows.oid(row, 0),
                         .kind = kind_from(rows.text(row, 1)),
                         .state = state_from(rows.text(row, 2)),
                         .xact_start = time(4),
                         .query_start = time(5),
                         .state_change = time(6),
                         .has_xid = rows.flag(row, 7),
                         .is_elsewhere = rows.oid(row, 8) != database_};
        sample.at = std::max(sample.at, session.state_change);
        sample.connections += session.kind == Activity::Kind::client ? 1 : 0;
        if (session.state == Activity::State::active)
            session.wait = numbering_.wait(rows.text(row, 3));

        // Scanning SQL is the dear part, and thousands of sessions may be stuck in one statement.
        const Activity* const before = last != nullptr ? last->find(session.pid) : nullptr;
        const bool is_bystander =
            session.state == Activity::State::idle && sample.at - session.state_change > long_idle;
        if (before != nullptr && before->query_start == session.query_start &&
            recording_.statements[before->statement].query_id != 0) {
            session.statement = before->statement;
            session.key = before->key;
        } else if (!is_bystander && session.kind != Activity::Kind::background) {
            const auto [statement, key] = numbering_.execution(
                rows.text(row, 10), std::strtoll(rows.text(row, 9).c_str(), nullptr, 10));
            session.statement = statement;
            session.key = key;
        }

        std::string& identity = identities_[session.pid];
        identity = rows.text(row, session.kind == Activity::Kind::background ? 1 : 11);
        if (const std::string application = rows.text(row, 12); !application.empty())
            identity += ", " + application;
        sample.sessions.push_back(session);
    }
}

void Sampler::read_blockers(const Rows& rows, const Deputies& deputies, observe::Sample& sample) {
    std::map<Pid, std::vector<Pid>> answers;
    for (int row = 0; row < rows.size(); ++row) {
        // A few are enough to show a tree, and a table's readers may be thousands.
        constexpr std::size_t most_blockers = 16;
        std::vector<Pid>& blockers = answers[rows.oid(row, 0)];
        const Pid blocker = rows.oid(row, 1);
        const Activity* const session = sample.find(blocker);
        const auto is_older = [&](Pid other) {
            const Activity* const theirs = sample.find(other);
            return session == nullptr ||
                   (theirs != nullptr && session->xact_start < theirs->xact_start);
        };
        if (std::ranges::count(blockers, blocker) == 0)
            blockers.insert(std::ranges::find_if(blockers, is_older), blocker);
        if (blockers.size() > most_blockers) blockers.pop_back();
    }
    for (const auto& [waiter, deputy] : deputies) {
        const Activity* const session = sample.find(waiter);
        if (session == nullptr || !recording_.waits[session->wait].starts_with("Lock:") ||
            !answers.contains(deputy))
            continue;
        sample.blockers[waiter] = answers[deputy];
        for (const Pid blocker : answers[deputy])
            if (identities_.contains(blocker))
                recording_.identities[blocker] = identities_[blocker];
    }
}

void Sampler::mark_steady(const Rows& after, observe::Sample& sample) const {
    std::set<Pid> steady;
    for (int row = 0; row < after.size(); ++row)
        if (const Activity* const before = sample.find(after.oid(row, 0));
            before != nullptr && before->state_change == time_in(after, row, 1) - recording_.origin)
            steady.insert(before->pid);

    std::vector<observe::Holder>& holders = sample.look->holders;
    // Ours is the one that pg_stat_activity was told to leave out.
    std::erase_if(holders, [&](const observe::Holder& holder) {
        return holder.pid != 0 && sample.find(holder.pid) == nullptr;
    });
    for (observe::Holder& holder : holders)
        holder.is_steady = steady.contains(holder.pid);
}

void Sampler::read_counters(const Rows& rows, observe::Sample& sample) {
    if (recording_.samples.empty()) first_counts_ = {rows.real(0, 0), rows.real(0, 1)};
    sample.commits = rows.real(0, 0) - first_counts_[0];
    sample.rollbacks =
        rows.real(0, 1) - first_counts_[1] - static_cast<double>(recording_.samples.size());
}

// Time on the run queue passes for cost too, so the least of the last few is taken. The pause is
// random, lest samples keep step with a job that runs on a timer.
void Sampler::pace(Duration cost, std::size_t rows_kept) {
    recording_.sampling_cost += cost;
    recent_costs_[recording_.samples.size() % recent_costs_.size()] = cost;
    const double share_of_room =
        static_cast<double>(rows_kept + 2) / observe::Recording::most_sessions;
    const double seconds =
        std::max({to_seconds(std::ranges::min(recent_costs_)) / activity_share,
                  to_seconds(least_mean_pause), to_seconds(time_) * share_of_room});
    activity_.spend({}, from_seconds(seconds * std::uniform_real_distribution(0.5, 1.5)(jitter_)));
}

}
