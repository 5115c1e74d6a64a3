// Small measurements of the host, in nanoseconds. Other processes can only add to a time, so each
// is the lower quartile of many trials that are far shorter than a time slice.
#pragma once

#include "host_topology.hpp"

#include "pgcontend/config/units.hpp"

#include <span>

namespace pgcontend {

double time_atomic_update();
double time_pause();
double time_line_transfer(CpuPair cpus);

// Two threads each add to one word by compare-and-swap, with about `work` between their additions.
struct Races {
    double retries; // For each addition.
    double lost;    // Of the additions whose load found the other thread's value.
};
Races count_lost_races(CpuPair cpus, Duration work);

struct WakeUp {
    double waker;   // CPU time.
    double sleeper; // CPU time, to fall asleep and to resume.
    double latency; // From the start of the waker's call until the sleeper's returns.
};
WakeUp time_wake_up(CpuPair cpus, Duration asleep);

struct MemoryCalls {
    double page_fault; // With the page's release.
    double resize;
};
MemoryCalls time_memory_calls();

struct FileCalls {
    double open; // With close.
    double seek;
};
FileCalls time_file_calls();

struct BusyCpus {
    double work;        // The average CPU's time for a fixed piece of it.
    double share_given; // Of the CPUs' time, which other processes did not take.
};
BusyCpus time_work_on(std::span<const Cpu> cpus);

}
