#include "modelled_cluster.hpp"

#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/workload/mix.hpp"

#include <cmath>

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

// The average, over the mix, of what a transaction's steps of one kind add up to.
template <class Kind, class Measure>
double mean_over_steps(const Workload& workload, Measure measure) {
    double mean = 0;
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t number = 0; number < shares.size(); ++number)
        for (const Step& step : workload.transactions[number].steps)
            if (const Kind* const one = std::get_if<Kind>(&step))
                mean += shares[number] * measure(*one);
    return mean;
}

// Sibling threads gain by filling each other's stalls. A short transaction is full of those, since
// it runs cold code once after each switch. A long one runs warm loops, and leaves few.
Machine as_loaded(const ModelInput& input) {
    Machine machine = input.machine;
    const double work_s = to_seconds(input.settings.work_per_transaction) +
                          mean_over_steps<step::Compute>(input.workload, [](const auto& compute) {
                              return to_seconds(compute.time);
                          });
    const double warm_share = work_s / (work_s + to_seconds(machine.warm_after));
    machine.smt_gain =
        1 + (machine.smt_gain - 1) * std::lerp(1.0, machine.warm_smt_share, warm_share);
    return machine;
}

// A prepared plan is allocated once, and read at every execution.
double bytes_of_plans(const Workload& workload) {
    return mean_over_steps<step::Allocate>(workload, [](const step::Allocate& allocate) {
        const bool is_kept = allocate.context == step::Allocate::Context::plan;
        return is_kept ? static_cast<double>(allocate.bytes) * allocate.count : 0;
    });
}

}

ModelledCluster::ModelledCluster(const ModelInput& input, BackendListener* listener)
    : population(checked_population(input)), cluster(input.settings, population),
      machine(as_loaded(input), cluster.memory(), population.backends,
              busy_backends(input.workload, population), input.settings.seed) {
    // The private data that the average transaction touches: its relations', its plans, and what
    // it allocates.
    double bytes =
        bytes_of_plans(input.workload) +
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
