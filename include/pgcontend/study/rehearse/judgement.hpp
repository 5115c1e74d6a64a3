// A migration in SQL: PostgreSQL says what it locks and does, production's sizes say for how long,
// and the model says whom that stalls.
#pragma once

#include "pgcontend/study/rehearse/rehearse.hpp"

namespace pgcontend::rehearse {

// How fast PostgreSQL gets through a table. The first five are rows a second.
struct WorkRates {
    double scan = 15e6;
    double foreign_key = 4e6;
    double rewrite = 3e6;
    double index_build = 3e6; // For each B-tree of numbers or times.
    double rows = 500e3;      // Written, and as many entries of such an index.
    double bytes = 1U << 31;  // Read.

    // The real time may be this many times shorter or longer.
    static constexpr double spread = 3;
};

struct WorkRateKey {
    std::string_view key;
    double WorkRates::*rate;
};
inline constexpr auto work_rate_keys = std::to_array<WorkRateKey>({
    {"scan", &WorkRates::scan},
    {"foreign_key", &WorkRates::foreign_key},
    {"rewrite", &WorkRates::rewrite},
    {"index_build", &WorkRates::index_build},
    {"rows", &WorkRates::rows},
    {"bytes", &WorkRates::bytes},
});

// Another session, which is in the migration's way.
struct LongSession {
    enum class Kind : std::uint8_t { reader, writer, autovacuum, wraparound };

    Kind kind = Kind::reader;
    std::string table;
    Duration time{};
};
inline constexpr std::array long_session_names{"reader", "writer", "autovacuum", "wraparound"};

struct GivenSize {
    std::string table;
    std::optional<double> rows;
    std::optional<double> bytes;
};

struct GivenTime {
    std::string file; // The end of its path. Empty if there is only one.
    std::size_t line = 0;
    Duration time{};
};

struct Request {
    std::string schema;
    std::vector<std::string> paths;
    bool single_transaction = false;
    std::uint32_t retries = 0;
    Duration retry_pause = std::chrono::seconds(1);
    double rate_per_table = 0; // In place of a workload.
    std::vector<LongSession> sessions = {};
    std::vector<GivenSize> sizes = {};
    std::vector<GivenTime> times = {};
    WorkRates rates = {};
    std::optional<Duration> max_stall = {};
    std::optional<Machine> machine = {};
};

// From the lightest to the heaviest.
enum class WorkKind : std::uint8_t { none, scan, index_build, rows, rewrite };
inline constexpr std::array work_keys{"none", "scan", "index_build", "rows", "rewrite"};

struct TakenLock {
    std::string relation; // With its schema. For an advisory lock, "advisory key N".
    LockMode mode = LockMode::access_share;
};

struct StatementReport {
    std::string file;
    std::size_t line = 0;
    std::string sql;
    std::vector<TakenLock> locks;
    WorkKind work = WorkKind::none;
    std::optional<Duration> time; // Without its waits. Nothing if a size is not known.
    Duration assumed{};           // The part of it that follows from WorkRates.
    std::size_t lock_entries = 0;
    std::size_t transaction = 1; // Counted through all the files.

    // In seconds.
    std::array<double, 2> time_range() const {
        const double certain = to_seconds(time.value_or(assumed) - assumed);
        return {certain + to_seconds(assumed) / WorkRates::spread,
                certain + to_seconds(assumed) * WorkRates::spread};
    }
};

struct Scenario {
    std::string luck; // Who is in the way. Empty: nobody but the traffic.
    Timeline timeline;

    bool got_through() const { return timeline.verdict == Verdict::got_through; }
};

// One migration, rehearsed as it usually goes and with bad luck.
struct Rehearsals {
    std::vector<StatementReport> statements;
    std::vector<Scenario> scenarios; // The usual one first. Empty if a size is not known.
    std::optional<double> chance;    // Of getting through, if it has a timeout.

    const Scenario& worst() const;
    bool runs_out_of_locks() const;
    bool passes(Duration max_stall) const;
};

struct SaferForm {
    std::string sql;
    std::uint32_t retries = 0;
    std::vector<std::string> cautions;
    Rehearsals rehearsals;
};

// When the stalled queries have taken every connection.
struct Exhaustion {
    std::string what; // "max_connections", "pool_size" or "clients".
    std::uint32_t limit = 0;
    Duration time{};
};

struct LockTableNeed {
    std::size_t entries = 0; // The most that one transaction has.
    std::uint64_t sized_for = 0;
    std::optional<std::uint32_t> max_locks_per_transaction; // If the setting is too low.
};

struct Judgement {
    Request request;
    Settings settings;
    unsigned release = 0; // Of the server that ran the SQL.
    Rehearsals rehearsals;
    std::vector<std::string> unknown_sizes;
    std::vector<std::string> doubts; // Why there may be stalls that it cannot see.
    std::vector<std::string> notes;
    LockTableNeed lock_table;
    std::vector<Exhaustion> exhaustions;
    std::optional<SaferForm> safer;

    bool fails_the_gate() const {
        return request.max_stall && !rehearsals.passes(*request.max_stall);
    }
};

// One for each of `runs`, which differ in their traffic. Throws InputError.
std::vector<Judgement> judge(const std::vector<Settings>& runs, const Request& request);

// What to tell a user whose judgement has unknown_sizes.
std::string question_about_sizes(const Judgement& judgement);

std::string render_text(const Judgement& judgement);
std::string render_markdown(const Judgement& judgement);
std::string render_json(const Judgement& judgement, const std::optional<std::string>& machine);

}
