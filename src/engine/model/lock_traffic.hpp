#pragma once

#include "pgcontend/workload/workload.hpp"

#include <map>

namespace pgcontend {

// What the average transaction locks, found by taking its locks alone in an empty cluster.
struct LockTraffic {
    LockTraffic() = default;
    LockTraffic(const Settings& settings, const Workload& workload);

    // Shifts of the schema's OIDs, from a lucky one to an unlucky one, that stand for all the
    // places where it might lie. What matters is which main-table locks share a partition.
    std::vector<Oid> placements(const Settings& settings) const;

    static std::uint32_t partition_of(Oid relation, const Settings& settings);

    double relation_locks = 0;
    std::map<Oid, double> main_table_locks; // By relation, for the first tenant.
};

void shift_oids(Workload& workload, Oid shift);

}
