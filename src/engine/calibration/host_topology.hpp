#pragma once

#include "../affinity.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pgcontend {

struct CpuPair {
    Cpu first;
    Cpu second;
};

// The part of the host that this process may run on.
struct HostTopology {
    std::string processor;
    std::vector<Cpu> threads;
    std::vector<Cpu> cores; // One thread of each.
    std::uint32_t sockets = 1;
    std::uint32_t threads_per_core = 1;  // The most in any.
    std::uint32_t cores_per_cluster = 0; // The same. Zero: no cache is known to be shared.
    std::uint64_t core_cache = 0;        // Zero: unknown.
    std::uint64_t cluster_cache = 0;

    // Two cores at each distance that exists.
    std::optional<CpuPair> in_cluster;
    std::optional<CpuPair> across_clusters;
    std::optional<CpuPair> across_sockets;
};

// Throws std::system_error.
HostTopology discover_topology();

}
