#pragma once

#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/process/memory_trace.hpp"

namespace pgcontend {

struct SimulationInput {
    const Machine& machine;
    const Settings& settings; // With max_connections fitted.
    const Workload& workload;
    const MemoryTrace& memory;
    double footprint_bytes; // The private data that a transaction touches.
    // The lock partition that most locks go to, if any leave the fast path.
    std::optional<std::uint32_t> busiest_partition;
    const ModelObserver& observer;
};

// One run, for one placement of the OIDs. It leaves hottest_relations and the peak unset.
Result simulate(const SimulationInput& input);

}
