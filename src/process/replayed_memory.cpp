#include "pgcontend/process/backend_memory.hpp"

#include <algorithm>

namespace pgcontend::inline simulated {

BackendMemory::BackendMemory(const Settings&, const Workload& workload, const MemoryTrace* trace)
    : workload_(workload), trace_(trace) {}

void BackendMemory::begin(const Transaction& transaction) {
    if (trace_ == nullptr) return;
    const auto index = static_cast<std::size_t>(&transaction - workload_.transactions.data());
    ensure(index < trace_->transactions.size() &&
               trace_->transactions[index].steps.size() == transaction.steps.size() + 1,
           "the memory trace is of another workload");
    current_ = &trace_->transactions[index];
    fresh_pages_ = 0;
}

void BackendMemory::allocate(const step::Allocate&, std::size_t position) {
    if (current_ != nullptr) replay(current_->steps[position]);
}

void BackendMemory::delete_context(const step::DeleteContext&, std::size_t position) {
    if (current_ != nullptr) replay(current_->steps[position]);
}

void BackendMemory::end(bool completed) {
    if (current_ == nullptr) return;
    if (!completed) {
        // Aborts are not traced. One gives back what it had taken.
        replay({.heap_resizes = fresh_pages_ > 0 ? 1U : 0U, .pages_released = fresh_pages_});
        return;
    }
    replay(current_->steps.back());
    usage_.heap.blocks += current_->blocks;
    usage_.heap.pool_hits += current_->pool_hits;
    usage_.heap.kept_bytes = current_->kept_bytes;
}

MemoryUsage BackendMemory::usage() const {
    return usage_;
}

void BackendMemory::replay(const MemoryCost& cost) {
    if (cost.allocations > 0) {
        charge(Work::chunk, cost.allocations);
        charge(Work::fill, (cost.bytes_written + cache_line_bytes - 1) / cache_line_bytes);
    }
    system_call(SystemCall::resize_heap, cost.heap_resizes);
    system_call(SystemCall::page_fault, cost.page_faults);
    system_call(SystemCall::page_release, cost.pages_released);

    usage_.page_faults += cost.page_faults;
    usage_.heap.resizes += cost.heap_resizes;
    fresh_pages_ += cost.page_faults;
    fresh_pages_ -= std::min(fresh_pages_, cost.pages_released);
}

}
