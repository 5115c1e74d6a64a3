// Runs a migration under traffic, on the model. Times count from the traffic's start.
#pragma once

#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/study/rehearse/migration.hpp"

#include <map>
#include <optional>

namespace pgcontend::rehearse {

// Sessions that pg_blocking_pids() would return, under their name or their group's.
struct Blocker {
    std::string who;
    bool holds = true; // Or else it is ahead in the queue.

    bool operator==(const Blocker&) const = default;
};

struct Event {
    enum class Kind : std::uint8_t {
        asked,
        waits,
        got,
        timed_out,
        deadlock,
        out_of_shared_memory,
        cancelled,
        committed,
        rolled_back,
        gave_up,
    };

    Duration time{};
    Kind kind = Kind::asked;
    std::string who = {};
    std::string transaction = {}; // Only the migration's events have this and an attempt.
    std::uint32_t attempt = 0;
    std::string target = {}; // Empty if it is about no one lock.
    LockMode mode = LockMode::access_share;
    std::size_t locks = 1; // With those on partitions and indexes.
    std::vector<Blocker> blockers = {};
};

// A stretch of time in which sessions of one name awaited one lock, behind the same blockers.
struct Blocking {
    Duration from{};
    Duration until{};
    std::string who;
    std::uint32_t sessions = 0; // The most at once.
    std::string target;
    LockMode mode = LockMode::access_share;
    std::vector<Blocker> blockers;
};

// The queries that a lock wait was holding up at one time.
struct Sample {
    Duration time{};
    std::int64_t on_locks = 0;
    std::int64_t at_pooler = 0;
    std::int64_t at_clients = 0; // Due, but their connection is still busy with an earlier one.

    std::int64_t total() const { return on_locks + at_pooler + at_clients; }
};

struct Stalls {
    std::uint64_t queries = 0;
    std::uint64_t unfinished = 0; // Of those, still queued when the run ended.
    double total_seconds = 0;
    Duration longest{};
    Duration longest_from{};
    Duration last_end{};
    // Part of a stall was skipped, so only `longest` is whole and the rest are lower bounds.
    bool is_abridged = false;
};

// What became of one statement of a migration in SQL.
struct StatementFate {
    struct Stalled {
        std::uint64_t queries = 0;
        Duration longest{};
    };

    std::optional<Duration> begun; // Its first attempt, in simulated time: without what is skipped.
    std::optional<Duration> hold;  // From when it had its locks until its transaction ended.
    Duration waited{};
    bool has_failed = false;
    bool has_failed_halfway = false;        // After a commit of its own.
    std::map<std::string, Stalled> stalled; // By the name of the traffic's transaction.
};

enum class Verdict : std::uint8_t { got_through, gave_up, cancelled, unfinished };

struct Timeline {
    std::string workload;
    std::optional<Coverage> coverage;
    std::uint32_t clients = 0;
    std::uint32_t processors = 0;
    std::uint64_t seed = 0;
    Duration length{};

    Verdict verdict = Verdict::unfinished;
    Duration ended{};
    std::size_t transactions = 0; // Over all tenants.
    std::size_t committed = 0;

    std::uint64_t queries = 0;                     // That committed.
    std::map<std::string, std::uint64_t> failures; // Of the traffic, by the keys of run's JSON.
    Stalls stalls;
    Sample peak;
    std::vector<Event> events;
    std::vector<Blocking> blocking;
    std::vector<Sample> series;
    std::vector<std::string> notes;
    std::vector<StatementFate> statements;

    bool passes(Duration max_stall) const {
        return verdict == Verdict::got_through && stalls.longest <= max_stall;
    }
    // From the migration's end until the last query that it held up has its turn.
    Duration drain() const { return std::max(stalls.last_end - ended, Duration::zero()); }
    bool is_confident() const { return !coverage || !coverage->is_in_doubt(); }
};

enum class Until : std::uint8_t { queues_are_gone, migration_ends };

// With no machine, each backend has a core of its own. Throws InputError.
Timeline run(Settings settings, const Migration& migration,
             const std::optional<Machine>& given = {}, Until until = Until::queues_are_gone);

std::string render_text(const Timeline& timeline);

// What it takes to repeat a rehearsal.
struct Inputs {
    Settings settings;
    std::string migration_file;
    std::optional<std::string> machine;
};

std::string render_json(const Timeline& timeline, const Inputs& inputs = {});

}
