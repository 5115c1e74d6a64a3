#include "topology.hpp"

#include <algorithm>

namespace pgcontend {

Topology::Topology(const Machine& machine)
    : cluster_(to_ticks(machine.cluster_transfer_ns)), die_(to_ticks(machine.die_transfer_ns)),
      socket_(to_ticks(machine.socket_transfer_ns)) {
    const auto divide_up = [](std::uint32_t a, std::uint32_t b) { return (a + b - 1) / b; };
    const std::uint32_t socket_cores = divide_up(machine.cores(), machine.sockets);
    const std::uint32_t socket_clusters =
        machine.cores_per_cluster == 0 ? 1 : divide_up(socket_cores, machine.cores_per_cluster);
    clusters_ = socket_clusters * machine.sockets;

    // With more clusters than bits, some share one, and are taken to be near each other.
    const std::uint32_t bits = std::min(socket_clusters, 32 / machine.sockets);
    const auto whole_socket = static_cast<std::uint32_t>((std::uint64_t{1} << bits) - 1);
    for (std::uint32_t core = 0; core < machine.cores(); ++core) {
        const std::uint32_t first_bit = core % machine.sockets * bits;
        const std::uint32_t cluster = core / machine.sockets % socket_clusters;
        places_.push_back({static_cast<std::uint16_t>(core + 1), 1U << (first_bit + cluster % bits),
                           whole_socket << first_bit});
    }
}

}
