#include "affinity.hpp"

#include <cerrno>
#include <memory>

#include <numa.h>

namespace pgcontend {
namespace {

// Unlike a cpu_set_t, it has room for as many CPUs as Linux allows.
auto empty_mask() {
    return std::unique_ptr<bitmask, decltype(&numa_bitmask_free)>(numa_allocate_cpumask(),
                                                                  numa_bitmask_free);
}

}

std::vector<Cpu> allowed_cpus() {
    const auto mask = empty_mask();
    if (numa_sched_getaffinity(calling_thread, mask.get()) < 0)
        throw std::system_error(errno, std::generic_category(), "could not read the CPU affinity");
    std::vector<Cpu> cpus;
    for (Cpu cpu = 0; cpu < mask->size; ++cpu)
        if (numa_bitmask_isbitset(mask.get(), cpu) != 0) cpus.push_back(cpu);
    return cpus;
}

std::error_code bind_to_cpus(pid_t process, std::span<const Cpu> cpus) {
    const auto mask = empty_mask();
    for (const Cpu cpu : cpus)
        numa_bitmask_setbit(mask.get(), cpu);
    return {numa_sched_setaffinity(process, mask.get()) == 0 ? 0 : errno, std::generic_category()};
}

}
