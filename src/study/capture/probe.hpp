// Runs one script on the server, again and again, and looks at what each statement did.
#pragma once

#include "observation.hpp"
#include "sandbox.hpp"
#include "script.hpp"

#include <random>
#include <set>

namespace pgcontend::capture {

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
    bool is_incomplete() const;
    bool only_explains(std::size_t index) const;

private:
    struct Statement {
        std::string prepared_name;
        bool writes = false;
        bool takes_locks = false;
        bool has_parameters = false;
        bool generic = false;
    };
    struct Query {
        std::string text;
        std::vector<std::string> parameters;
    };

    Execution run_once(Pass pass, Planning planning);
    void run_command(std::size_t index, Pass pass, Planning planning, Effect& effect);
    void run_sql(std::size_t index, Pass pass, Planning planning, Effect& effect);
    void begin(Planning planning);
    void commit(Pass pass, Execution& execution, Effect& last);

    Query bound(const Command& command) const;
    Query substituted(const Command& command) const;
    Query query_for(std::size_t index, Planning planning);
    void store_row(const Command& command, const Rows& rows);

    std::set<HeldLock> held_locks();
    std::map<Oid, Access> access_counters();
    void note_locks(Effect& effect);

    Connection& connection_;
    const Request& request_;
    const Script& script_;
    Catalog& catalog_;
    Sandbox sandbox_;
    bool blind_;
    std::vector<Statement> statements_; // One for each command.
    std::size_t current_ = 0;
    std::size_t next_sample_ = 0;
    Variables variables_;
    std::mt19937_64 random_{1};
    std::set<HeldLock> held_;
};

}
