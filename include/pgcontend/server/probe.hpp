// Runs one script on the server, again and again, and looks at what each statement did.
#pragma once

#include "pgcontend/server/explain.hpp"
#include "pgcontend/server/row_probe.hpp"
#include "pgcontend/server/sandbox.hpp"
#include "pgcontend/sql/client.hpp"

#include <set>

namespace pgcontend::server {

// What a pass through the script is for. Looking disturbs timing, so no pass does both.
enum class Pass : std::uint8_t {
    locks,   // Locks and buffer accesses.
    clock,   // The time that the client sees, as Times::other.
    explain, // The server's own planning and execution times.
    rows,    // The rows that it locks or changes.
};

enum class Planning : std::uint8_t { unprepared, server_choice, custom, generic };

class Probe {
public:
    struct Options {
        // Nobody has given its parameters, or vouched for it, so it is only planned, with no
        // pruning.
        bool is_blind = false;
        bool is_always_planned = false; // Known never to reuse a plan.
        bool keeps_writes = true;       // For the script's later transactions to see.
    };

    // Writes are only planned unless `sandbox` is writable. `catalog` gains what the script locks.
    Probe(Sandbox& sandbox, const std::vector<sql::Command>& commands, Catalog& catalog,
          Options options);

    // One run of `client`, whose script is `commands`. It leaves the sandbox as it found it.
    Execution run(sql::Client& client, Pass pass, Planning planning);
    // One run in Pass::rows. It leaves the sandbox as it found it, even if the script fails.
    // `as_second` puts another run before it, whose writes it sees.
    RowRun find_rows(sql::Client& client, bool as_second = false);
    // How many rows of each table the command of this index has reached after `time`.
    std::map<Oid, std::size_t> rows_reached(sql::Client client, std::size_t index, Duration time);
    // Whether that command, or a function or trigger that it sets off, matches a regular
    // expression.
    bool reaches(std::size_t index, const char* pattern);
    // Each statement is prepared afresh when it next runs.
    void forget_plans();

    // Whether the server has used a generic plan for any statement that locks a relation.
    bool has_used_generic_plan();
    // As of that call.
    bool is_still_custom(std::size_t index) const { return !statements_[index].generic; }
    const Doubts& doubts() const { return doubts_; }

private:
    struct Statement {
        std::string prepared_name;
        bool writes = false;
        bool takes_locks = false;
        bool generic = false;
        std::map<std::string, bool> reaches; // By pattern.
    };
    // What lasts for one run.
    struct Run {
        Pass pass = Pass::locks;
        Planning planning = Planning::unprepared;
        Execution execution{};
        std::vector<sql::Action> actions{};
        std::vector<sql::Query> settings{}; // They outlive a transaction, but not our rollback.
        bool in_transaction = false;
        std::optional<std::size_t> first_kept{}; // The first command that committed a write.
        std::set<HeldLock> held{};
        std::set<HeldLock> held_at_begin{};
        std::set<HeldLock> session_locks{};
        bool is_followed = false; // By another run, which is to see its writes.
        std::optional<std::pair<std::size_t, Duration>> cut{}; // A command, and when to cancel it.
        std::map<Oid, std::size_t> reached{};                  // By then.
    };

    void start(Pass pass, Planning planning);
    void go_through(sql::Client& client, RowRun* found = nullptr);
    void abandon();
    std::optional<Rows> perform(const sql::Action& action);
    void begin();
    void end(bool commits);
    void finish();
    std::optional<Rows> run_sql(const sql::Query& given);
    sql::Query as_planned(const sql::Query& query);
    Rows observe(const sql::Query& query);
    Plan explain(std::string_view options, const sql::Query& query);
    void explain_only(const sql::Query& query);
    bool could_lock_less(const Plan& plan);
    bool sets_for_session() const;

    std::set<HeldLock> held_locks();
    std::map<Oid, Access> access_counters();
    void note_locks();
    void note_relations();
    void uncover_locks();

    const sql::Command& command() const { return commands_[current_]; }
    Effect& effect() { return run_.execution[current_]; }

    Sandbox& sandbox_;
    const std::vector<sql::Command>& commands_;
    Catalog& catalog_;
    Options options_;
    Doubts doubts_;
    bool is_checked_ = false;
    std::vector<Statement> statements_; // One for each command.
    std::size_t current_ = 0;
    Run run_;
    RowProbe rows_{sandbox_, catalog_};
    std::unique_ptr<Probe> twin_; // For uncover_locks().
};

}
