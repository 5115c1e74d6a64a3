#pragma once

#include "pgcontend/process/memory_context.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// The memory of one real process's transactions: its contexts, over the chosen allocator.
class Heap {
public:
    Heap(const Settings& settings, const Workload& workload, bool repeatable = false);

    void allocate(const step::Allocate& step);
    void delete_context(const step::DeleteContext& step) { context(step.context).reset(); }
    // Deletes every context.
    void end_transaction();

    const Allocator& allocator() const { return *allocator_; }

private:
    MemoryContext& context(step::Allocate::Context name) {
        return name == step::Allocate::Context::executor ? executor_ : planner_;
    }
    void isolate();

    const Workload& workload_;
    std::unique_ptr<Allocator> allocator_;
    MemoryContext planner_;
    MemoryContext executor_;
    std::uint64_t transactions_ = 0;
};

// By one allocation step, in a transaction.
std::uint64_t bytes_written(const step::Allocate& step);

// Taken by this process so far.
std::uint64_t page_faults();

}
