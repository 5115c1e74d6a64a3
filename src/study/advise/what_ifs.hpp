// Changes to a workload's steps, as they would follow from a change to the schema or the queries.
#pragma once

#include "pgcontend/workload/mix.hpp"

#include <unordered_map>

namespace pgcontend::advising {

// Relations by their places in Workload::relations.
class Schema {
public:
    explicit Schema(const Workload& workload);

    std::optional<std::uint32_t> parent(std::uint32_t relation) const;
    std::uint32_t root(std::uint32_t relation) const;
    // The leaf partition that it is, or whose index it is.
    std::optional<std::uint32_t> partition(std::uint32_t relation) const;

private:
    const std::vector<Relation>& relations_;
    std::unordered_map<Oid, std::uint32_t> places_;
};

// Those that are locked and never scanned, on tables that are read. Primary keys are left out.
std::vector<std::uint32_t> unscanned_indexes(const Workload& workload);
void drop_unscanned_indexes(Workload& workload);

// Both affect only transactions that name several partitions of a table.
void halve_partitions(Workload& workload);
void prune_partitions(Workload& workload);

// Where a transaction was kept both as "NAME (planned)" and as "NAME (generic)".
bool has_both_plans(const Workload& workload);
void use_generic_plans(Workload& workload);
void use_custom_plans(Workload& workload);
// An estimate of the generic plan, where only the planned transaction is known. One that prunes
// is left as it is, since its generic plan would lock partitions that we have not seen.
void skip_planning(Workload& workload);

// These two are no remedies. They show what conflicts, or shared pages, cost.
void remove_conflicts(Workload& workload);
void remove_reads(Workload& workload);

bool writes(const Workload& workload);

// NAME or SCHEMA.NAME, as a capture writes them, with each part in double quotes.
std::string quote_relation(std::string_view name);

}
