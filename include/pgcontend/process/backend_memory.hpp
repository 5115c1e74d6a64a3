#pragma once

#include "pgcontend/platform/platform.hpp"
#include "pgcontend/process/heap.hpp"
#include "pgcontend/process/memory_trace.hpp"

namespace pgcontend {

// Since the backend began.
struct MemoryUsage {
    std::uint64_t page_faults = 0;
    HeapCounters heap;
};

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A backend's private memory. Natively it is really allocated; simulated, a trace is replayed.
class BackendMemory {
public:
    BackendMemory(const Settings& settings, const Workload& workload, const MemoryTrace* trace);

    // With a trace, `transaction` must be one of the workload's. `position` is among its steps.
    void begin(const Transaction& transaction);
    void allocate(const step::Allocate& step, std::size_t position);
    void delete_context(const step::DeleteContext& step, std::size_t position);
    void end(bool completed);

    // Natively, this takes a system call.
    MemoryUsage usage() const;

private:
#ifdef PGCONTEND_SIMULATED
    void replay(const MemoryCost& cost);

    const Workload& workload_;
    const MemoryTrace* trace_;
    const TransactionTrace* current_ = nullptr;
    std::uint32_t fresh_pages_ = 0; // Faulted in by this transaction, and not yet released.
    MemoryUsage usage_;
#else
    Heap heap_;
#endif
};

}
