// Runs one script on the server, again and again, and looks at what each statement did.
#pragma once

#include "observation.hpp"
#include "pgcontend/server/explain.hpp"
#include "pgcontend/server/sandbox.hpp"
#include "script.hpp"

#include <random>
#include <set>

namespace pgcontend::capture {

using server::Connection, server::Plan, server::Rows, server::Sandbox, server::ServerError;

// What a pass through the script is for. Looking disturbs timing, so no pass does both.
enum class Pass : std::uint8_t {
    locks,   // Locks and buffer accesses.
    clock,   // The time that the client sees, as Times::other.
    explain, // The server's own planning and execution times.
    prepare, // Prepares the statements afresh, and runs only those that have no plan.
};

enum class Planning : std::uint8_t { unprepared, server_choice, custom, generic };

class Probe {
public:
    Probe(Connection& connection, const Request& request, const Script& script, Catalog& catalog);

    Execution run(Pass pass, Planning planning);

    // Whether the server has used a generic plan for any statement that locks a relation.
    bool has_used_generic_plan();
    // As of that call.
    bool is_still_custom(std::size_t index) const { return !statements_[index].generic; }
    // Nobody has given it parameters, or vouched for it, so it is only planned, with no pruning.
    bool is_blind() const { return blind_; }
    bool only_explains(std::size_t index) const;
    bool sends(std::size_t index) const {
        return script_.commands[index].kind == Command::Kind::sql;
    }
    // Sets the marks of `script` for what the passes so far could not see.
    void mark_gaps(ObservedScript& script) const;

private:
    struct Statement {
        std::string prepared_name;
        bool writes = false;
        bool takes_locks = false;
        bool has_parameters = false;
        bool generic = false;
        std::optional<bool> tries_advisory_locks; // Asked once it has taken one.
    };
    struct Query {
        std::string text;
        std::vector<std::string> parameters;
    };

    Execution run_once(Pass pass, Planning planning);
    void run_command(std::size_t index, Pass pass, Planning planning, Effect& effect);
    void run_sql(std::size_t index, Pass pass, Planning planning, Effect& effect);
    void explain_only(const Query& query, Pass pass, Effect& effect);
    Plan explain(std::string_view options, const Query& query);
    bool could_lock_less(const Plan& plan, const Effect& effect) const;
    Rows observe(const Query& query, Pass pass, Effect& effect);
    void begin(Planning planning);
    bool sets_for_session(std::size_t index) const;
    void fire_deferred_triggers(Pass pass, Effect& last);
    void commit(Pass pass, Execution& execution, Effect& last);

    Query bound(const Command& command) const;
    Query substituted(const Command& command) const;
    Query query_for(std::size_t index, Planning planning);
    void store_row(const Command& command, const Rows& rows);

    std::set<HeldLock> held_locks();
    std::map<Oid, Access> access_counters();
    void note_locks(Effect& effect);
    void note_relations(const Execution& execution);
    void note_tried_locks(Execution& execution);

    Connection& connection_;
    const Request& request_;
    const Script& script_;
    Catalog& catalog_;
    Sandbox sandbox_;
    bool blind_;
    bool is_checked_ = false;
    bool upper_bound_ = false;
    bool parallel_ = false;
    bool makes_relations_ = false;
    std::vector<Statement> statements_; // One for each command.
    std::size_t current_ = 0;
    std::size_t next_sample_ = 0;
    Variables variables_;
    std::mt19937_64 random_{1};
    std::set<HeldLock> held_;
};

}
