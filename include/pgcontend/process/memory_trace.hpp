// Malloc is not modelled. One real process runs the allocations, and simulated backends replay
// what they cost it.
#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// Of one step, in the steady state.
struct MemoryCost {
    std::uint64_t bytes_written = 0;
    std::uint32_t allocations = 0;
    std::uint32_t page_faults = 0;
    std::uint32_t heap_resizes = 0;
    std::uint32_t pages_released = 0;

    bool operator==(const MemoryCost&) const = default;
};

struct TransactionTrace {
    // One for each step, then one for the deletion of what is left at the end.
    std::vector<MemoryCost> steps;
    // As in HeapCounters, for the whole transaction.
    std::uint64_t blocks = 0;
    std::uint64_t pool_hits = 0;
    std::uint64_t kept_bytes = 0;

    bool operator==(const TransactionTrace&) const = default;
};

struct MemoryTrace {
    std::vector<TransactionTrace> transactions; // As in Workload::transactions.

    bool operator==(const MemoryTrace&) const = default;
};

// Runs a fresh copy of this program, which never reaches its main(), so the result depends on
// nothing in the calling process. Throws InputError if jemalloc is asked for and absent.
MemoryTrace record_memory_trace(const Settings& settings, const Workload& workload);

}
