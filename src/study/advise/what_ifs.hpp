// Changes to a workload's steps, as they would follow from a change to the schema or the queries.
#pragma once

#include "pgcontend/workload/mix.hpp"

#include <set>

namespace pgcontend::advising {

// Those that the workload locks and never scans, less any that the server is known to need.
std::vector<std::uint32_t> unscanned_indexes(const Workload& workload);
// A partitioned index takes its partitions' with it.
void drop_indexes(Workload& workload, const std::set<Oid>& wholes);

// Both affect only transactions that name several partitions of a table.
void halve_partitions(Workload& workload);
void prune_partitions(Workload& workload);
// The least that the transactions which are upper bounds might really lock.
void prune_upper_bounds(Workload& workload);

// Where a script was kept under both a custom and a generic plan.
bool has_both_plans(const Workload& workload);
void use_generic_plans(Workload& workload);
void use_custom_plans(Workload& workload);
// Where a script that is not prepared was also captured as if it were.
bool has_prepared_twins(const Workload& workload);
void use_prepared_twins(Workload& workload);
// An estimate of the generic plan, where only the planned transaction is known. One that prunes
// is left as it is, since its generic plan would lock partitions that we have not seen.
void skip_planning(Workload& workload);

// These two are no remedies. They show what conflicts, or shared pages, cost.
void remove_conflicts(Workload& workload);
void remove_reads(Workload& workload);

}
