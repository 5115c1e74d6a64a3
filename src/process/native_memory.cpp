#include "pgcontend/process/backend_memory.hpp"

namespace pgcontend::inline native {

BackendMemory::BackendMemory(const Settings& settings, const Workload& workload, const MemoryTrace*)
    : heap_(settings, workload) {}

void BackendMemory::begin(const Transaction&) {}

void BackendMemory::allocate(const step::Allocate& step, std::size_t) {
    heap_.allocate(step);
}

void BackendMemory::delete_context(const step::DeleteContext& step, std::size_t) {
    heap_.delete_context(step);
}

void BackendMemory::end(bool) {
    heap_.end_transaction();
}

MemoryUsage BackendMemory::usage() const {
    return {page_faults(), heap_.allocator().counters()};
}

}
