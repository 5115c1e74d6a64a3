// What limits this workload on this machine, and what would help? Every cause is tested by
// removing it in the model, and every remedy by applying it. docs/advise.md has the method.
#pragma once

#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/study/fastpath_sizes.hpp"

#include <functional>

namespace pgcontend {

// A smaller gain is within the model's error, and does not count as help.
inline constexpr double least_gain = 1.1;

// What advice tries for `commit_flush_time` unless it is given: a local disk with a protected
// cache, and a network's disk or a standby in another zone.
inline constexpr std::array<Duration, 2> flush_times{std::chrono::microseconds(100),
                                                     std::chrono::milliseconds(2)};

// Figures from the real server.
struct Observed {
    std::optional<double> tps;
    std::optional<double> active_sessions;
    std::optional<double> waiting_share; // Of the active sessions' time.
};

struct Question {
    Settings settings;
    Machine machine;
    Observed observed = {};
    bool unreleased = false; // Also try designs that no release has.
    std::function<void(const char* stage, std::size_t done, std::size_t total)> on_progress = {};
    bool managed =
        false; // A service such as RDS, which has parameters but no shell or ALTER SYSTEM.
    // Gains get no range, and pairs are only tried if no cause shows alone: half the runs.
    bool is_hasty = false;
};

enum class Cause : std::uint8_t {
    none,
    unknown,
    lock_table,
    lock_manager,
    malloc,
    file_opens,
    buffer_misses,
    lock_conflicts,
    hot_pages,
    cpu,
    row_locks,
    commit,
};

// One change, or two that are made together.
struct Remedy {
    std::vector<std::string> keys;
    std::string title;
    std::vector<NamedValue> settings;
    std::vector<std::string> statements; // SQL, to be run as it stands.
    std::vector<std::string> undo;
    std::vector<std::string> steps; // What no SQL can do.
    std::string cost;
    std::vector<std::string> cautions;

    // Capacity with it over capacity without. Nothing if it was not run, or nothing commits now.
    std::optional<double> gain;
    std::optional<std::array<double, 2>> gain_range;
    std::vector<double> gains_alone; // Of a pair's members.
    std::string reason;              // Why it was not worth running.
    // The place, from 1, of the first remedy before it whose range overlaps its own.
    std::optional<std::size_t> ties_with = {};
};

// A transaction with weak relation locks that miss the fast path; under its median key, if keys
// choose its relations.
struct Overflow {
    struct Table {
        std::string name;
        std::uint64_t locks = 0; // On it, its partitions and their indexes.
    };

    std::string transaction;
    double share = 0; // Of all transactions.
    std::uint64_t locks = 0;
    std::uint64_t overflows = 0;
    std::vector<Table> tables; // Most overflows first.
};

// Sessions take the largest transaction's locks, one after another, and keep them.
struct LockTableLimit {
    std::string transaction;
    std::uint32_t max_connections = 0;
    std::optional<std::uint32_t> runs_out_at; // The first session that gets "out of shared memory".
    // The same on a server whose lock table has run out before, and that has not restarted since.
    std::optional<std::uint32_t> runs_out_again_at;
    bool conflicts = false; // A session would have had to wait before that.
    bool leaks = false;     // Session locks pile up from one transaction to the next, uncounted.
    // The max_locks_per_transaction that has room for `cure_clients`, even after that.
    std::optional<std::uint32_t> cure;
    std::uint32_t cure_clients = 0;
};

struct Comparison {
    std::string_view figure; // As Observed names it.
    double observed = 0;
    double modelled = 0;
    bool agrees = false;
    bool is_evidence = true; // Not if the model was given it, as it is given a rate.
};

struct Advice {
    Settings asked; // These two repeat the question.
    bool unreleased = false;

    // Why tps, headroom and the limit are withheld, as a sentence. Empty if they are not.
    std::string cannot_predict;

    Result now;          // At the rate, if there is one.
    double rate = 0;     // Zero: closed loop.
    double capacity = 0; // With the clients running flat out.
    // Capacity over the rate or, without one, the most that more clients would gain.
    double headroom = 1;

    // Two causes if both must go. Under a rate, it is what limits the capacity.
    std::vector<Cause> limit;
    std::optional<double> gain_without_limit;
    std::optional<HotRows> hot_rows; // Those that it gains most to free, if any gain.
    // At each of `flush_times`, if commits wait for a flush whose time is not known.
    std::optional<std::array<double, 2>> capacity_by_flush_time;
    std::vector<std::string> evidence; // From the profile of the run flat out.
    std::vector<Comparison> comparisons;
    bool knows_work = true; // The time outside the lock and buffer managers was given.

    std::vector<Remedy> remedies; // Best first, but a cure for failing transactions leads.
    std::vector<Remedy> will_not_help;

    std::vector<Overflow> overflows; // The largest contribution first.
    FastPathSizing sizing;           // On PostgreSQL 18, if the server is older.
    LockTableLimit lock_table;
    std::string range_over; // What varies within a gain's range.
    std::vector<std::string> cautions;

    bool keeps_up() const;
    bool agrees() const;
    bool is_in_doubt() const { return now.coverage && now.coverage->is_in_doubt(); }
    bool sees_too_little() const { return now.coverage && now.coverage->share() < Coverage::most; }
    bool turns_on_flush_time() const;
    bool is_confident() const;
    // The least max_locks_per_transaction with no overflow, but never less than the present one.
    std::optional<std::uint32_t> max_locks_for_fast_path() const;
    // "none", "cpu", "lock_manager+malloc" and so on.
    std::string bottleneck() const;
};

// Throws InputError.
Advice advise(const Question& question);

LockTableLimit find_lock_table_limit(const Settings& given, const Workload& workload);
std::vector<Overflow> find_overflows(const Settings& settings, const Workload& workload);

std::string render_text(const Advice& advice);
std::string render_json(const Advice& advice);

}
