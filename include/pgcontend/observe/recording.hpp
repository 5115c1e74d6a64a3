// What was seen of a real server over a stretch of time. It holds names but no value: keys are
// numbered in the order in which they were met, and SQL text is kept only on request.
#pragma once

#include "pgcontend/sql/outline.hpp"
#include "pgcontend/workload/workload.hpp"

#include <map>

namespace pgcontend::observe {

using Pid = std::uint32_t; // Zero is a prepared transaction, as in pg_blocking_pids().

// A granted lock on a relation, or on the number of an advisory key.
struct Hold {
    LockTagType type = LockTagType::relation;
    LockMode mode = LockMode::access_share;
    std::uint32_t id = 0;
    bool fastpath = false;

    auto operator<=>(const Hold&) const = default;
};

using LockSet = std::vector<Hold>; // Sorted.

struct Statement {
    sql::Outline outline;
    std::int64_t query_id = 0; // Zero: the server computes none.
    std::string text = {};
    // From pg_stat_statements, over the watch.
    std::optional<double> calls = {};
    Duration execution{};
    // From EXPLAIN: its locks in Recording::lock_sets.
    std::optional<std::uint32_t> planned_locks = {};
    Duration planning{};
};

// A row of pg_stat_activity. Times count from the start of the watch, on the server's clock.
struct Activity {
    enum class State : std::uint8_t { idle, active, idle_in_transaction };
    enum class Kind : std::uint8_t { client, parallel_worker, background };

    Pid pid = 0;
    Kind kind = Kind::client;
    State state = State::idle;
    std::uint32_t wait = 0;      // In Recording::waits.
    std::uint32_t statement = 0; // The one that runs, or else the last.
    std::uint32_t key = 0;       // The number of the constants that pick its rows. Zero: none.
    Duration xact_start{};       // If it is not idle.
    Duration query_start{};
    Duration state_change{};
    bool has_xid = false;
    bool is_elsewhere = false; // In another database, whose relations we cannot name.
};

// One session's rows of pg_locks.
struct Holder {
    Pid pid = 0;
    std::uint32_t locks = 0;               // In the main lock table.
    std::optional<std::uint32_t> lock_set; // Nothing if it was too large to keep.
    // It was in the same statement and state before and after, so the locks are surely its.
    bool is_steady = false;
    // The tuple lock that it holds or awaits, which is its place in the queue for a row.
    Oid queued_on = 0;
    LockMode queued_in = LockMode::exclusive;
    std::optional<Hold> awaited;
};

// One reading of pg_locks.
struct Look {
    Duration cost{};
    // What the main lock table held: its LOCKs and its PROCLOCKs.
    std::uint64_t objects = 0;
    std::uint64_t holds = 0;
    std::vector<Holder> holders;
};

struct Sample {
    Duration at{};
    double commits = 0; // These two count from the first sample, less our own.
    double rollbacks = 0;
    std::uint32_t connections = 0; // Of clients.
    // By pid. It leaves out those that have long been idle, unless they hold or block something.
    std::vector<Activity> sessions;
    std::map<Pid, std::vector<Pid>> blockers; // Empty unless pg_blocking_pids() was asked.
    std::optional<Look> look;

    const Activity* find(Pid pid) const; // Null if it is not there.
};

struct Recording {
    // Some tens of megabytes, in memory or as a file. The watch spreads them over its time.
    static constexpr std::size_t most_sessions = 200'000;
    static constexpr std::size_t most_holds = 250'000;
    static constexpr std::size_t most_statements = 10'000;

    std::string database;
    Duration origin{}; // When the watch began, since 1970.
    unsigned release = 0;
    bool is_standby = false;
    bool is_managed = false;
    std::map<std::string, std::string> settings; // As SHOW gives them.

    std::vector<std::string> waits = {""}; // "Type:Event". The first is for no wait.
    std::vector<Statement> statements;     // The first is for none, or one too many.
    std::vector<LockSet> lock_sets;
    std::vector<Sample> samples;           // In order of time.
    std::map<Pid, std::string> identities; // Of blockers: the role and the application.

    Catalog catalog; // Of what was locked or named.
    std::optional<Duration> statistics_age;
    std::vector<TableSize> sizes;
    std::optional<Duration> statements_span; // Between the two readings of pg_stat_statements.
    std::optional<double> fastpath_exceeded; // From pg_stat_lock, over the watch.
    std::optional<double> deadlocks;         // In this database, over the watch.
    bool may_explain = false;

    Duration sampling_cost{};       // The server's time on pg_stat_activity.
    std::vector<std::string> notes; // What went wrong while watching.

    Duration length() const { return samples.back().at - samples.front().at; }
    std::string setting(const std::string& name) const; // Empty if it is not known.
};

}
