#include "room.hpp"

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/config/load.hpp"

#include <fmt/format.h>

namespace pgcontend {
namespace {

std::size_t reserved_bytes(const Settings& settings, const Population& population) {
    return Cluster::bytes(settings, population) - Cluster::tail_bytes(settings, population);
}

// The segment's size if `key` had been left at its default.
std::size_t bytes_without(const Manifest& manifest, std::string_view key) {
    std::vector<Assignment> assignments = assignments_of(manifest.settings);
    std::erase_if(assignments, [&](const Assignment& given) { return given.key == key; });
    Settings settings = resolve(assignments);
    const Population population = population_of(settings, load_workload(settings));
    fit_connections(settings, population.backends);
    return reserved_bytes(settings, population);
}

}

void refuse_segment_size(const Manifest& manifest, std::string_view problem) {
    // When nothing that was given is to blame, this is the default that is easiest to lower.
    std::string culprit = "shared_buffers";
    std::size_t smallest = reserved_bytes(manifest.settings, manifest.population);
    for (const auto& [key, origin] : manifest.settings.origins) {
        try {
            if (const std::size_t bytes = bytes_without(manifest, key); bytes < smallest) {
                smallest = bytes;
                culprit = key;
            }
        } catch (const InputError&) {
            continue; // The other settings make no sense without this one.
        }
    }
    manifest.settings.refuse(
        culprit,
        fmt::format("{}; lower {}, or enlarge /dev/shm (in Docker, with --shm-size)", problem,
                    culprit == "workload_file" ? "its number of clients" : "this setting"));
}

}
