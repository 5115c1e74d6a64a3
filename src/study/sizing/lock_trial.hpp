// One backend, alone in a cluster, takes the locks of every case.
#pragma once

#include "lock_cases.hpp"

namespace pgcontend {

// Counts are for the average transaction, and only of locks that could take the fast path.
struct LockTrial {
    double hits = 0;
    double overflows = 0;
    // Rows of pg_locks, times the seconds for which they show.
    double rows = 0;
    double fastpath_rows = 0;

    // The transaction that overflowed most, just after its last overflow: the relations that it
    // had locked, in order of OID, and how many of them had a slot.
    std::vector<Oid> worst_relations;
    std::size_t worst_slots_used = 0;
};

LockTrial try_locks(const Settings& settings, const Workload& workload, const LockCases& cases);

}
