#pragma once

#include "pgcontend/lwlock/counters.hpp"

#include <array>
#include <cstdint>

namespace pgcontend {

// How long one kind of transaction waited for the rows of one table.
struct RowWaits {
    std::uint32_t transaction = 0; // In Workload::transactions.
    std::uint32_t relation = 0;    // In Workload::relations.
    WaitCount waits;
};

struct XactCounters {
    std::uint64_t ids = 0; // Those of subtransactions too.
    std::uint64_t overflowed_subxid_caches = 0;
    std::uint64_t snapshots = 0;
    std::uint64_t snapshots_reused = 0;
    std::uint64_t group_clears = 0; // Transactions that ended through the group.
    std::uint64_t row_locks = 0;
    std::uint64_t rows_skipped = 0;
    std::uint64_t multixacts = 0;
    std::uint64_t multixact_members = 0;
    std::uint64_t wal_records = 0;
    std::uint64_t wal_flushes = 0;
    std::uint64_t flushed_commits = 0;
    std::uint64_t retries = 0;
    std::array<RowWaits, 12> row_waits{};

    // Once the array is full, a newcomer takes the place of the shortest if it is longer.
    void add(const RowWaits& more);
    XactCounters& operator+=(const XactCounters& other);
};

}
