// What a run counted. These are plain structs, the same under every engine.
#pragma once

#include "pgcontend/backend/histogram.hpp"
#include "pgcontend/buffer/counters.hpp"
#include "pgcontend/lock/counters.hpp"
#include "pgcontend/lwlock/counters.hpp"
#include "pgcontend/process/counters.hpp"
#include "pgcontend/xact/counters.hpp"

#include <vector>

namespace pgcontend {

// Why a transaction was aborted.
enum class Failure : std::uint8_t {
    out_of_shared_memory,
    deadlock,
    lock_timeout,
    lock_not_available,
    no_unpinned_buffers,
    read_failed,
    write_failed,
    too_many_pins,
    unique_violation,
};

struct FailureText {
    std::string_view key; // In JSON.
    std::string_view message;
    std::string_view hint;
};

inline constexpr auto failure_texts = std::to_array<FailureText>({
    {"out_of_shared_memory", "out of shared memory",
     "You might need to increase \"max_locks_per_transaction\"."},
    {"deadlock", "deadlock detected", ""},
    {"lock_timeout", "canceling statement due to lock timeout", ""},
    {"lock_not_available", "could not obtain lock", ""},
    {"no_unpinned_buffers", "no unpinned buffers available", ""},
    {"read_failed", "could not read block", ""},
    {"write_failed", "could not write block", ""},
    {"too_many_pins", "too many pins on one buffer",
     "With pin_tracking = none, all backends together can hold 262143."},
    {"unique_violation", "duplicate key value violates unique constraint", ""},
});

// The transactions of one client group that ended within the measured time.
struct TransactionCounters {
    std::uint64_t commits = 0;
    std::array<std::uint64_t, failure_texts.size()> failures{}; // Indexed by Failure.

    // Sums over the commits.
    std::uint64_t relation_locks = 0;
    std::uint64_t fastpath_locks = 0;
    std::uint64_t buffer_accesses = 0;
    Histogram latency;

    TransactionCounters& operator+=(const TransactionCounters& other);
};

// What the kernel counted from a backend's first measured transaction until it stopped.
struct KernelCounters {
    Duration elapsed{};      // The denominator of wait shares.
    double transactions = 0; // Run in that time: commits, aborts and any part of the last.
    std::uint64_t page_faults = 0;
    WaitCounters waits{};
    LockCounters locks;
    BufferCounters buffers;
    XactCounters xact;
    HeapCounters heap;
    FileCounters files;

    // Adds sums, and keeps the larger of peaks.
    KernelCounters& operator+=(const KernelCounters& other);
};

// All backends together.
struct Totals {
    Duration measured{}; // The denominator of tps. So far, if the run is not over.
    std::vector<TransactionCounters> groups;
    KernelCounters kernel;
    LockMemory lock_memory;
    std::vector<PartitionCounters> lock_partitions;
    std::vector<PartitionCounters> buffer_partitions;
    MappingFreelists mapping_freelists;
    std::vector<LWLockSite> lwlock_sites; // Under `profile`.

    void add(const LWLockSite& site);
    // Adds another stretch of the same run. What describes a moment stays as it is.
    Totals& operator+=(const Totals& other);
};

}
