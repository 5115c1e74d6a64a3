// The tables of a snapshot. Each is defined once, and shown as text or as JSON.
#pragma once

#include "pgcontend/config/named_value.hpp"
#include "pgcontend/stats/snapshot.hpp"

namespace pgcontend {

struct Table {
    using Cell = std::optional<Value>; // Empty is SQL's NULL.

    std::vector<std::string_view> columns;
    std::vector<std::vector<Cell>> rows;
};

Table backend_table(const Snapshot& snapshot);
Table lock_table(const Snapshot& snapshot);
Table buffer_table(const Snapshot& snapshot);
Table partition_table(const std::vector<PartitionCounters>& partitions);

// Aligned as psql does it.
std::string render_text(const Table& table);

}
