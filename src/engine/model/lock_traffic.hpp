#pragma once

#include "pgcontend/workload/workload.hpp"

#include <map>

namespace pgcontend {

// What the average transaction locks, found by taking its locks alone in an empty cluster.
struct LockTraffic {
    struct Target {
        Oid relation;
        Oid database; // Zero for a shared catalog.

        std::uint32_t partition(Oid shift, const Settings& settings) const;
        auto operator<=>(const Target&) const = default;
    };

    LockTraffic() = default;
    LockTraffic(const Settings& settings, const Workload& workload);

    // Shifts of the schema's OIDs, from a lucky one to an unlucky one, that stand for all the
    // places where it might lie. What matters is which main-table locks share a partition.
    std::vector<Oid> placements(const Settings& settings) const;

    std::vector<double> partition_loads(Oid shift, const Settings& settings) const;

    double relation_locks = 0;
    std::map<Target, double> main_table_locks; // For the first tenant.
};

void shift_oids(Workload& workload, Oid shift);

}
