#include "placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <set>

#include <linux/mman.h>
#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>
#include <unistd.h>

namespace pgcontend {
namespace {

std::size_t huge_page_bytes(std::span<std::byte> mapping) {
    const auto heading = fmt::format("{:08x}-", reinterpret_cast<std::uintptr_t>(mapping.data()));
    constexpr std::string_view field = "ShmemPmdMapped:";
    std::ifstream smaps("/proc/self/smaps");
    bool reached = false;
    for (std::string line; std::getline(smaps, line);) {
        reached = reached || line.starts_with(heading);
        if (reached && line.starts_with(field)) return std::stoull(line.substr(field.size())) << 10;
    }
    return 0;
}

// Samples runs of neighbouring pages, since an even stride could keep landing on one node.
std::uint32_t nodes_holding(std::span<std::byte> mapping) {
    constexpr std::size_t runs = 61;
    constexpr std::size_t run_pages = 16;
    const auto page_size = static_cast<std::size_t>(getpagesize());
    const std::size_t pages = mapping.size() / page_size;
    std::set<int> nodes;
    for (std::size_t sample = 0; sample < runs * run_pages; ++sample) {
        const std::size_t page = (sample / run_pages * pages / runs + sample % run_pages) % pages;
        int node = 0;
        if (get_mempolicy(&node, nullptr, 0, &mapping[page * page_size],
                          MPOL_F_NODE | MPOL_F_ADDR) == 0)
            nodes.insert(node);
    }
    return static_cast<std::uint32_t>(nodes.size());
}

}

Placement::Placement(const Settings& settings)
    : settings_(settings), use_numa_(settings.numa != Numa::off && numa_available() >= 0) {
    const std::vector<Cpu> cpus = allowed_cpus();
    host_.cores = static_cast<std::uint32_t>(cpus.size());
    if (settings.numa != Numa::off && !use_numa_)
        note("numa had no effect: this kernel or container does not allow NUMA policies");
    if (!use_numa_ || settings.numa != Numa::spread) return;
    std::map<int, std::vector<Cpu>> by_node;
    for (const Cpu cpu : cpus)
        if (const int node = numa_node_of_cpu(static_cast<int>(cpu)); node >= 0)
            by_node[node].push_back(cpu);
    for (const auto& [node, its_cpus] : by_node)
        cpu_nodes_.push_back(its_cpus);
}

void Placement::request(std::span<std::byte> mapping) {
    // Advice may be refused; settle() looks at the outcome.
    madvise(mapping.data(), mapping.size(),
            settings_.huge_pages == HugePages::off ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    if (use_numa_ && mbind(mapping.data(), mapping.size(), MPOL_INTERLEAVE,
                           numa_all_nodes_ptr->maskp, numa_all_nodes_ptr->size + 1, 0) != 0)
        note(fmt::format("the segment could not be interleaved: {}", std::strerror(errno)));
}

void Placement::settle(std::span<std::byte> mapping) {
    madvise(mapping.data(), mapping.size(), MADV_POPULATE_WRITE);
    // Unlike MADV_HUGEPAGE, this works however /dev/shm is mounted. Linux has it from 6.1.
    if (settings_.huge_pages != HugePages::off)
        madvise(mapping.data(), mapping.size(), MADV_COLLAPSE);

    host_.mapped_bytes = mapping.size();
    host_.huge_page_bytes = huge_page_bytes(mapping);
    if (settings_.huge_pages == HugePages::on && host_.huge_page_bytes < mapping.size())
        settings_.refuse("huge_pages",
                         fmt::format("Linux gave huge pages for {} of the segment's {} MB; set "
                                     "huge_pages = try, or remount /dev/shm with huge=always",
                                     host_.huge_page_bytes >> 20, mapping.size() >> 20));

    if (!use_numa_) return;
    host_.memory_nodes = nodes_holding(mapping);
    if (numa_num_task_nodes() == 1) note("numa had no effect: there is only one NUMA node");
}

void Placement::bind(pid_t backend, std::uint32_t slot) {
    if (cpu_nodes_.empty()) return;
    const auto turn = static_cast<std::uint32_t>(slot % cpu_nodes_.size());
    if (const std::error_code error = bind_to_cpus(backend, cpu_nodes_[turn]))
        note("a backend could not be bound to its node: " + error.message());
    else
        host_.backend_nodes = std::max(host_.backend_nodes, turn + 1);
}

void Placement::note(std::string text) {
    if (std::ranges::find(notes_, text) == notes_.end()) notes_.push_back(std::move(text));
}

}
