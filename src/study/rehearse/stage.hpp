#pragma once

#include "wait_scheduler.hpp"
#include "watcher.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"

#include <algorithm>

namespace pgcontend::rehearse {

// What the traffic, the blockers and the migration have in common.
struct Stage {
    Stage(const Settings& settings, const Workload& traffic, std::uint32_t backends,
          std::uint32_t processors)
        : workload(traffic), scheduler(processors), cluster(settings, {backends, backends}),
          watcher(cluster.locks().table, workload, timeline) {}

    // While the sessions wind down, the clock stays at the end.
    Duration time() const { return std::min(scheduler.elapsed(), end); }
    bool is_over() const { return end != Duration::max(); }

    const Workload& workload;
    Timeline timeline;
    WaitScheduler scheduler;
    AnonymousCluster cluster;
    Watcher watcher;
    Duration end = Duration::max();
    bool has_changed = false; // Whether who blocks whom may have, since the last look.
};

}
