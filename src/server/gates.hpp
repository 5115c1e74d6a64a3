// pg_locks does not show the order in which locks were taken, but waits happen in order. So each
// table has a *gate*: a prepared transaction that holds a lock on it. When the migration waits at
// one, the server logs the table and the mode, and that gate alone is opened. The cost is one wait
// for each lock, and the statement runs once.
//
// A gate first holds ShareUpdateExclusive, which stops every mode but the three that queries take.
// It gives way to one that still stops a stronger mode, so that an upgrade is seen too.
#pragma once

#include "scratch_session.hpp"
#include "table_work.hpp"

#include <map>

namespace pgcontend::server {

inline constexpr std::size_t max_gates = 5000;

class Gates {
public:
    // `migration` is all of its text. The tables that it names are sure to get gates.
    Gates(Instance& instance, const std::string& database, std::string_view migration);

    // Between the migration's transactions. A table with very many partitions gets gates on a
    // sample of them.
    void close(const Survey& survey);
    void open_all();
    // These gates also lock a catalog, for which a VACUUM FULL of the whole database would wait.
    void open_views();

    // The migration waits for this lock. False if no gate is in its way.
    bool let_through(Oid relation, LockMode mode);
    // It waits for a gate's transaction to end. Gives the gate's table, or zero.
    Oid let_past(std::uint64_t transaction);

private:
    struct Gate {
        LockMode mode;
        RelationKind kind;
        std::string name; // As SQL.
    };

    std::vector<Oid> choose(const Survey& survey) const;
    bool prepare(Oid relation, const Gate& gate);
    void finish(Oid relation, LockMode mode);

    ScratchSession session_;
    std::set<std::string> mentioned_;
    std::map<Oid, Gate> gates_;
};

}
