#pragma once

#include "pgcontend/backend/status.hpp"
#include "pgcontend/stats/result.hpp"

namespace pgcontend {

// The parts of a running cluster that an onlooker asks for.
struct Views {
    bool summary = false;
    bool backends = false;
    bool locks = false;
    bool partitions = false;
    bool buffers = false;
};

// One relation's share of the buffer pool.
struct RelationBuffers {
    Oid relation = 0;
    std::uint64_t buffers = 0;
    std::uint64_t pinned = 0;
    std::uint64_t dirty = 0;
    std::uint64_t usage_sum = 0;
};

// The used buffers by relation, largest first.
std::vector<RelationBuffers> by_relation(const std::vector<BufferStatus>& buffers);

// A running cluster at one moment.
struct Snapshot {
    std::string segment;
    std::int32_t postmaster_pid = 0;
    Views views;
    Result so_far;
    LockTableFill lock_table;
    std::vector<BackendStatus> backends;  // In slot order.
    std::vector<LockStatus> locks;        // Only with views.locks, or if a backend awaits one.
    std::vector<RelationBuffers> buffers; // Only with views.buffers.
};

}
