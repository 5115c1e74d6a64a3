// The tables of a snapshot. Each is defined once, and shown as text or as JSON.
#pragma once

#include "pgcontend/output/table.hpp"
#include "pgcontend/stats/snapshot.hpp"

namespace pgcontend {

output::Table backend_table(const Snapshot& snapshot);
output::Table lock_table(const Snapshot& snapshot);
output::Table buffer_table(const Snapshot& snapshot);
output::Table partition_table(const std::string& of,
                              const std::vector<PartitionCounters>& partitions);

}
