#pragma once

#include "lock_traffic.hpp"
#include "modelled_machine.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/backend.hpp"

#include <deque>

namespace pgcontend {

struct ModelInput {
    const Machine& machine;
    const Settings& settings; // With max_connections fitted.
    const Workload& workload;
    const MemoryTrace& memory;
    const LockTraffic& traffic;
};

// A warm cluster and its backends, on a modelled machine.
struct ModelledCluster {
    explicit ModelledCluster(const ModelInput& input, BackendListener* listener = nullptr);

    // Starts the next backend now, which first does `prelude`.
    void launch(Slot slot, std::function<void()> prelude = {});
    ModelledMachine::Activities stop();

    Population population;
    AnonymousCluster cluster;
    ModelledMachine machine;
    std::deque<Backend> backends;
};

}
