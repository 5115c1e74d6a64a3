#pragma once

#include "pgcontend/workload/mix.hpp"

#include <algorithm>

namespace pgcontend {

// Who takes part in a run. With the settings, it decides the segment's layout.
struct Population {
    std::uint32_t clients = 1;
    std::uint32_t backends = 1;
    std::uint32_t groups = 1;
    bool pooled = false;           // If not, client N has backend N to itself.
    std::uint32_t direct = 0;      // The last clients, which have the last backends even so.
    std::uint32_t row_stamps = 16; // The most that one backend can have on rows at once.

    // Nothing for a backend of the pool.
    std::optional<std::uint32_t> client_of(std::uint32_t slot) const {
        if (pooled && slot < backends - direct) return std::nullopt;
        return clients - (backends - slot);
    }
};

inline Population population_of(const Settings& settings, const Workload& workload) {
    const std::uint32_t clients = workload.clients();
    const bool pooled = settings.pool_size != 0;
    std::uint32_t direct = 0;
    for (const ClientGroup& group : workload.groups)
        direct += group.once ? group.clients : 0;
    return {clients,
            pooled ? std::min(settings.pool_size, clients - direct) + direct : clients,
            static_cast<std::uint32_t>(workload.groups.size()),
            pooled,
            direct,
            most_row_stamps(workload)};
}

// How many can be at work at once.
inline std::uint32_t busy_backends(const Workload& workload, const Population& population) {
    return std::min(working_clients(workload), population.backends - population.direct);
}

}
