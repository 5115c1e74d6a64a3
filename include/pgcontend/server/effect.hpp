// What a server showed. None of it holds a statement's text, a parameter or a row.
#pragma once

#include "pgcontend/catalog/catalog.hpp"
#include "pgcontend/sql/client.hpp"
#include "pgcontend/workload/workload.hpp"

#include <map>
#include <tuple>

namespace pgcontend::server {

struct HeldLock {
    LockTagType type = LockTagType::relation;
    Oid oid = 0;          // The relation, or an object's catalog.
    std::uint64_t id = 0; // The object, or the advisory key.
    LockMode mode = LockMode::access_share;
    bool fastpath = false;
    LockScope scope = LockScope::transaction;

    auto identity() const { return std::tuple(type, oid, id, mode); }
    bool operator<(const HeldLock& other) const { return identity() < other.identity(); }
};

// From the columns of pg_locks. Nothing for the kinds of lock that a workload has no step for.
std::optional<HeldLock> lock_from(std::string_view locktype, Oid relation, Oid classid, Oid objid,
                                  std::string_view mode, bool fastpath);

struct Access {
    std::uint64_t fetched = 0; // Hits and reads.
    std::uint64_t hits = 0;
    std::uint64_t scans = 0;
};

struct Times {
    Duration planning{};
    Duration execution{};
    Duration other{}; // Parsing, the protocol and the commit; no round trip.
};

// What one command of a script did.
struct Effect {
    std::vector<HeldLock> taken;
    std::vector<HeldLock> released;
    std::map<Oid, Access> accesses;
    Times times;
    Duration sleep{};
    double sleep_varies = 0; // Its standard deviation over its mean.
    sql::SavepointChange savepoints;
    bool round_trip = false;
    bool sent = false; // BEGIN, COMMIT and savepoints never reach the server as they are written.
    bool only_planned = false;
    bool planned = false;
    bool cached_plan = false;
    bool writes = false;
    bool commits = false;
    bool tries_advisory_locks = false;
    bool sleeps = false; // Its execution time is spent in pg_sleep(), however indirectly.
};
using Execution = std::vector<Effect>; // One for each command, even if it was skipped.

// What a probe could not see, or saw otherwise than a client would.
struct Doubts {
    bool unrun_writes = false;
    bool upper_bound = false;
    bool parallel = false;
    bool makes_relations = false;
    bool inferred_locks = false;
};

}
