#include "modelled_cluster.hpp"

#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/workload/mix.hpp"

namespace pgcontend {
namespace {

static_assert(max_modelled_backends < ModelledMachine::max_backends);

Population checked_population(const ModelInput& input) {
    const Population population = population_of(input.settings, input.workload);
    if (population.backends - population.direct > max_modelled_backends)
        input.settings.refuse("clients",
                              "the model allows 10,000 backends; use pool_size for more");
    return population;
}

}

ModelledCluster::ModelledCluster(const ModelInput& input, BackendListener* listener)
    : population(checked_population(input)), cluster(input.settings, population),
      machine(input.machine, cluster.memory(), population.backends,
              busy_backends(input.workload, population), input.settings.seed) {
    // The private data that the average transaction touches: its relations', and what it allocates.
    double bytes =
        input.traffic.relation_locks * static_cast<double>(input.machine.relation_footprint);
    double steps = 0;
    const std::vector<double> shares = transaction_shares(input.workload);
    for (std::size_t number = 0; number < shares.size(); ++number) {
        steps +=
            shares[number] * static_cast<double>(input.workload.transactions[number].steps.size());
        for (const MemoryCost& step : input.memory.transactions[number].steps)
            bytes += shares[number] * static_cast<double>(step.bytes_written);
    }
    machine.set_footprint(bytes, steps);

    cluster.prewarm(input.workload);
    const std::vector<std::uint32_t> tenants = working_tenants(input.workload);
    for (Slot slot = 0; slot < population.backends; ++slot)
        backends
            .emplace_back(cluster, input.workload, slot,
                          Inheritance{.trace = &input.memory, .listener = listener})
            .prewarm(tenants);
}

void ModelledCluster::launch(Slot slot, std::function<void()> prelude) {
    machine.launch(
        [this, slot, first = std::move(prelude)] {
            if (first) first();
            backends[slot].run([this] { machine.restart_activities(); });
        },
        cluster.wait_slots()[slot].event);
}

ModelledMachine::Activities ModelledCluster::stop() {
    cluster.stop();
    const ModelledMachine::Activities activities = machine.finish();
    ensure(cluster.is_idle(), "a modelled run left something locked or pinned");
    return activities;
}

}
