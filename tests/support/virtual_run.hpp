// A whole run under the event scheduler, at no cost.
#pragma once

#include "pgcontend/backend/backend.hpp"
#include "pgcontend/platform/event_scheduler.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

namespace pgcontend::inline simulated {

// A timed run can also give what monitoring saw just before it was stopped.
inline Totals run_in_virtual_time(const Settings& settings, const Workload& workload,
                                  Totals* live = nullptr, const MemoryTrace* trace = nullptr) {
    EventScheduler scheduler;
    const Population population = population_of(settings, workload);
    AnonymousCluster cluster(settings, population);
    cluster.prewarm(workload);
    std::deque<Backend> backends;
    for (Slot slot = 0; slot < population.backends; ++slot)
        scheduler.spawn(
            [&backend = backends.emplace_back(cluster, workload, slot,
                                              Inheritance{.trace = trace})] { backend.run(); });

    cluster.start(workload);
    if (const std::optional<Duration> left = cluster.time_left()) {
        scheduler.run(now() + *left);
        if (live != nullptr) *live = cluster.totals();
        cluster.stop();
    }
    REQUIRE(scheduler.run());
    REQUIRE(cluster.is_idle());
    return cluster.totals();
}

inline Totals run_in_virtual_time(const Options& options) {
    const Settings settings = settings_from(options);
    return run_in_virtual_time(settings, load_workload(settings));
}

}
