#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/workload/workload.hpp"

#include <map>
#include <vector>

namespace pgcontend {

// What the average transaction locks under one placement of the OIDs, found by taking its locks
// alone in an empty cluster.
struct LockTraffic {
    struct Target {
        std::uint32_t relation; // In Workload::relations.
        Oid oid;                // A tenant's own.
        std::uint32_t partition;
        auto operator<=>(const Target&) const = default;
    };

    Oid shift = 0;
    double relation_locks = 0;
    std::map<Target, double> main_table_locks;
    std::vector<double> partition_loads; // Those, by lock partition.

    std::optional<std::uint32_t> busiest_partition() const;
};

LockTraffic traffic_of(const Settings& settings, const Workload& workload);

// The share of locks on these catalogs that find the fast path full, if they are taken whenever the
// workload meets a relation.
double share_overflowing(const std::vector<Oid>& catalogs, const Settings& settings,
                         const Workload& workload);

// Shifts of the schema's OIDs that stand for all the places where it might lie: the middle one
// first, then lucky and unlucky ones. What matters is which locks leave the fast path, and which of
// those share a partition.
std::vector<LockTraffic> choose_placements(const Settings& settings, Workload workload);

}
