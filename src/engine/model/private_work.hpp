#pragma once

#include "topology.hpp"

#include "pgcontend/platform/scheduler.hpp"

#include <algorithm>

namespace pgcontend {

// The cost of what a backend does on its own, which grows as the working backends crowd each
// other's private data out of the caches. Idle ones take no room there.
class PrivateWork {
public:
    PrivateWork(const Machine& machine, const Topology& topology, std::uint32_t backends)
        : machine_(machine), clusters_(topology.clusters()), backends_(backends) {
        for (std::size_t work = 0; work < costs_.size(); ++work)
            costs_[work] = to_ticks(machine.cycle_ns * cycles_of(machine, static_cast<Work>(work)));
    }

    Ticks cost_of(Work work, std::size_t count) const {
        return costs_[static_cast<std::size_t>(work)] * static_cast<Ticks>(count);
    }

    // Of reading `lines` lines of a working set, each found through the last.
    Ticks cost_of_touching(std::size_t working_set_bytes, std::size_t lines) const {
        const auto bytes = static_cast<double>(working_set_bytes);
        const double beyond_core =
            1 - std::min(1.0, static_cast<double>(machine_.core_cache) / bytes);
        const double beyond_cluster = share_uncached(bytes, backends_);
        // Nothing overlaps a dependent miss, and memory is about as far away as another cluster.
        const double ns = (beyond_core - std::min(beyond_core, beyond_cluster)) *
                              machine_.cluster_transfer_ns / 2 +
                          beyond_cluster * machine_.die_transfer_ns;
        return to_ticks(ns * static_cast<double>(lines));
    }

    // The share of a backend's `bytes` that it would have in its caches if it were alone, and now
    // has not.
    double share_crowded_out(double bytes) const {
        return share_uncached(bytes, backends_) - share_uncached(bytes, 1);
    }

private:
    static double cycles_of(const Machine& machine, Work work) {
        switch (work) {
        case Work::routine:
            return machine.routine_cycles * machine.manager_slowdown;
        case Work::hash:
        case Work::probe:
            return machine.hash_cycles * machine.manager_slowdown;
        case Work::scan:
            return machine.scan_cycles * machine.manager_slowdown;
        case Work::chunk:
            return machine.chunk_cycles;
        case Work::fill:
            return machine.fill_cycles;
        case Work::step:
            return machine.step_cycles;
        case Work::transaction:
            return machine.transaction_cycles;
        }
        return 0;
    }

    double share_uncached(double bytes, std::uint32_t backends) const {
        const auto share_of = [backends](std::uint64_t cache, std::uint32_t caches) {
            return static_cast<double>(cache) /
                   std::max(1.0, static_cast<double>(backends) / caches);
        };
        const double room = share_of(machine_.core_cache, machine_.cores()) +
                            share_of(machine_.cluster_cache, clusters_);
        return bytes > room ? 1 - room / bytes : 0;
    }

    const Machine& machine_;
    std::uint32_t clusters_;
    std::uint32_t backends_;
    std::array<Ticks, work_kinds> costs_{};
};

}
