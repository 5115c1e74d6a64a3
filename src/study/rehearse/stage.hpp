#pragma once

#include "pgcontend/server/tracer.hpp"
#include "pgcontend/workload/workload.hpp"

#include <map>

namespace pgcontend::rehearse {

// Where the migration tools keep their records, a few rows in each.
bool is_bookkeeping(const Relation& table);

// The table that a user names, with or without its schema. Throws InputError.
Oid table_named(const server::Trace& trace, const std::string& name);

// A table's partitions that hold rows, or the table itself.
std::vector<Oid> leaves_of(const Catalog& schema, Oid table);

// Reads and writes of each table that the migration locks, for a user who has no workload.
Workload uniform_traffic(const server::Trace& trace, double rate, std::uint32_t clients);

// The traffic and the schema know the same relations under different OIDs. This joins them by name,
// and adds to the traffic those that it never touches.
class Stage {
public:
    Stage(Workload traffic, const server::Trace& trace);

    Workload& workload() { return workload_; }
    const Workload& workload() const { return workload_; }
    const server::Trace& trace() const { return *trace_; }

    // A place in workload().relations, for a relation of the schema.
    std::uint32_t place_of(Oid relation);
    // Null if the traffic has no such relation.
    const Relation* find(Oid relation) const;
    // Whether a transaction of the traffic takes a lock on it that conflicts with `mode`.
    bool is_in_traffic(Oid relation, LockMode mode) const;

    std::size_t shared_tables() const { return shared_tables_; }
    // The traffic's tables that the schema lacks, but for partitions.
    const std::vector<std::string>& strangers() const { return strangers_; }

private:
    void match();
    void note_locks();

    Workload workload_;
    const server::Trace* trace_;
    std::map<Oid, std::uint32_t> places_;
    std::vector<std::uint8_t> traffic_modes_; // By place, as a ModeSet's bits.
    Oid lowest_oid_ = UINT32_MAX;
    Oid highest_oid_ = first_user_oid;
    std::size_t shared_tables_ = 0;
    std::vector<std::string> strangers_;
};

}
