// Asks Linux for huge pages and NUMA nodes, and finds out what it gave.
#pragma once

#include "../affinity.hpp"

#include "pgcontend/stats/result.hpp"

#include <span>

#include <sys/types.h>

namespace pgcontend {

class Placement {
public:
    explicit Placement(const Settings& settings);

    // Before the segment's pages are allocated.
    void request(std::span<std::byte> mapping);
    // After. Throws InputError if `huge_pages = on` cannot be met.
    void settle(std::span<std::byte> mapping);
    // With `numa = spread`, binds backends to the nodes in turn.
    void bind(pid_t backend, std::uint32_t slot);

    const Host& host() const { return host_; }
    // Where that falls short of the settings.
    const std::vector<std::string>& notes() const { return notes_; }

private:
    void note(std::string text);

    const Settings& settings_;
    bool use_numa_;
    std::vector<std::vector<Cpu>> cpu_nodes_; // The allowed CPUs of each node that has some.
    Host host_;
    std::vector<std::string> notes_;
};

}
