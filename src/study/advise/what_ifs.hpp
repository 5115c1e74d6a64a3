// Changes to a workload's steps, as they would follow from a change to the schema or the queries.
#pragma once

#include "pgcontend/workload/mix.hpp"

namespace pgcontend::advising {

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

}
