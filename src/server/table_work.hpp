// What a statement would do to production's rows, from what it did to empty tables: a rewrite gives
// a table a new file, a build gives an index one, and the statistics count every scan.
#pragma once

#include "scratch_session.hpp"

#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/server/tracer.hpp"

#include <map>

namespace pgcontend::server {

struct RelationFacts {
    Relation relation; // A sequence's parent is the table that owns it.
    Oid file = 0;
    std::uint64_t scans = 0;
    std::uint32_t IndexMix::*index_class = nullptr;
    std::uint32_t triggers = 0;
    std::uint64_t columns = 0;
    std::uint64_t inserted = 0;
};

// The user's relations as the session sees them, without TOAST tables.
using Survey = std::map<Oid, RelationFacts>;
Survey take_survey(ScratchSession& session);
// The same, if only `relations` can have come, gone or changed.
Survey update_survey(ScratchSession& session, Survey survey, const std::vector<Oid>& relations);
Oid root_in(const Survey& survey, Oid relation);

using ModesByRelation = std::map<Oid, ModeSet>;
bool holds(const ModesByRelation& locks, Oid relation, LockMode mode);

struct StatementEffects {
    const Survey& before;
    const Survey& after;
    const ModesByRelation& held_before;
    const ModesByRelation& held_after;
};

// Sets the statement's work and most_rows, and what a safer form would need to know.
void find_work(TracedStatement& statement, const StatementEffects& effects,
               ScratchSession& session);

}
