#pragma once

#include "pgcontend/config/units.hpp"
#include "pgcontend/sql/pgbench.hpp"

#include <functional>
#include <set>

namespace pgcontend::sql {

// pgbench's -M.
enum class QueryMode : std::uint8_t { simple, extended, prepared };

struct Query {
    std::string text;
    std::vector<std::string> parameters{};
};

// What a statement does to the stack of savepoints, in this order.
struct SavepointChange {
    std::size_t rolled_back = 0;
    std::size_t released = 0;
    bool opens = false; // ROLLBACK TO ends a savepoint and opens it again.
};

// What a client asks of the server at one command.
struct Action {
    std::size_t index; // Of the command.
    Query query{};
    Duration sleep{};
    SavepointChange savepoints{};
    bool round_trip = false; // Joined statements share one, and so does a pipeline.
    bool ends_transaction = false;
};

// The commands of a run's actions.
using Path = std::vector<std::size_t>;

// One of pgbench's clients, without the server. Its variables last from run to run, and a copy runs
// as the original would.
class Client {
public:
    // `commands` must outlive it.
    Client(const std::vector<Command>& commands, QueryMode mode, Variables definitions);

    // Goes through the script once. Adds the command's place to an InputError, also from `perform`.
    void run(const std::function<void(const Action&)>& perform);
    void set_mode(QueryMode mode) { mode_ = mode; }
    const Path& path() const { return path_; }

    // Gives a variable a value from outside the script, as \gset does.
    void store(const std::string& name, std::string text);
    const Variables& variables() const { return variables_; }
    // Whether a variable comes from store(), however indirectly, so that no dry run can give it.
    bool is_from_outside(const std::string& name) const { return from_outside_.contains(name); }
    // Whether the script uses :client_id, and no definition fixes it.
    bool depends_on_client_id() const;
    void set_client_id(std::int64_t id) { variables_["client_id"] = id; }
    // With each variable's value in its place.
    std::string substituted(const Command& command) const;

    // Whether a condition has always come out the same, though it depends on :client_id or on the
    // server's answers, and so may not for pgbench.
    bool may_have_missed_a_branch() const;

private:
    std::size_t branch_taken(std::size_t index);
    Action action_of(std::size_t index);
    SavepointChange change_savepoints(const Command& command);
    Query bound(const Command& command) const;

    const std::vector<Command>* commands_;
    QueryMode mode_;
    Variables variables_;
    Prng random_{1};
    std::set<std::string> circumstantial_; // Variables that other clients may find otherwise.
    std::set<std::string> from_outside_;   // Some of those.
    std::map<std::size_t, std::set<bool>> outcomes_; // Of the conditions that use those.

    // Of the run in hand.
    Path path_;
    std::vector<std::string> savepoints_;
    bool in_block_ = false;
    bool in_pipeline_ = false;
};

}
