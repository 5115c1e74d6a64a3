#include "host_topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <set>
#include <system_error>

namespace pgcontend {
namespace {

void check(int status) {
    if (status != 0)
        throw std::system_error(errno, std::generic_category(), "could not read the CPU topology");
}

// What a hardware thread is part of. Null where hwloc knows of no such thing.
struct Seat {
    Cpu cpu;
    hwloc_obj_t core;
    hwloc_obj_t socket = nullptr;
    hwloc_obj_t core_cache = nullptr;
    hwloc_obj_t last_cache = nullptr;
};

Seat seat_of(hwloc_obj_t thread) {
    Seat seat{thread->os_index, thread};
    for (hwloc_obj_t part = thread->parent; part != nullptr; part = part->parent) {
        if (part->type == HWLOC_OBJ_CORE) seat.core = part;
        if (part->type == HWLOC_OBJ_PACKAGE) seat.socket = part;
        if (part->type == HWLOC_OBJ_L2CACHE) seat.core_cache = part;
        if (part->type > HWLOC_OBJ_L2CACHE && hwloc_obj_type_is_dcache(part->type) != 0)
            seat.last_cache = part;
    }
    return seat;
}

std::uint64_t size_of(hwloc_obj_t cache) {
    return cache != nullptr ? cache->attr->cache.size : 0;
}

void find_distances(HostTopology& host, const std::vector<Seat>& cores) {
    for (auto one = cores.begin(); one != cores.end(); ++one)
        for (auto other = one + 1; other != cores.end(); ++other) {
            auto& pair = one->socket != other->socket           ? host.across_sockets
                         : one->last_cache != other->last_cache ? host.across_clusters
                                                                : host.in_cluster;
            if (!pair) pair = {one->cpu, other->cpu};
        }
}

}

HostTopology discover_topology() {
    hwloc_topology_t topology = nullptr;
    check(hwloc_topology_init(&topology));
    const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(
        topology, hwloc_topology_destroy);
    check(hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                                 HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING));
    check(hwloc_topology_load(topology));

    HostTopology host;
    std::vector<Seat> cores;
    std::set<hwloc_obj_t> sockets;
    std::map<hwloc_obj_t, std::uint32_t> threads_in;
    std::map<hwloc_obj_t, std::uint32_t> cores_in;
    for (hwloc_obj_t thread = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); thread != nullptr;
         thread = thread->next_cousin) {
        const Seat seat = seat_of(thread);
        host.threads.push_back(seat.cpu);
        host.threads_per_core = std::max(host.threads_per_core, ++threads_in[seat.core]);
        if (threads_in[seat.core] > 1) continue;
        cores.push_back(seat);
        host.cores.push_back(seat.cpu);
        sockets.insert(seat.socket);
        if (seat.last_cache != nullptr)
            host.cores_per_cluster = std::max(host.cores_per_cluster, ++cores_in[seat.last_cache]);
    }

    const Seat& first = cores.at(0);
    host.sockets = static_cast<std::uint32_t>(sockets.size());
    host.core_cache = size_of(first.core_cache);
    host.cluster_cache = size_of(first.last_cache);
    if (first.socket != nullptr)
        if (const char* model = hwloc_obj_get_info_by_name(first.socket, "CPUModel"))
            host.processor = model;
    find_distances(host, cores);
    return host;
}

}
