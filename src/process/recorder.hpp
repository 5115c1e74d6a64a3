#pragma once

#include "pgcontend/process/allocator.hpp"
#include "pgcontend/process/memory_trace.hpp"

namespace pgcontend {

// Runs the workload's allocations in this process, which must have nothing else to do.
MemoryTrace record_here(const Settings& settings, const Workload& workload);

}
