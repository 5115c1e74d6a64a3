#include "pgcontend/engine/calibration.hpp"

#include "cycle.hpp"
#include "probes.hpp"

#include "pgcontend/engine/model/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pgcontend {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view from_hwloc = "read through hwloc";
constexpr std::string_view one_core = "there is no second core";

// Sets a key's value and its source together.
class Record {
public:
    explicit Record(Calibration& calibration) : calibration_(calibration) {}

    template <class Field>
    void measured(const char* key, Field Machine::*field, double value, std::string_view how) {
        if constexpr (std::is_same_v<Field, Duration>)
            calibration_.machine.*field = Duration(std::llround(value));
        else
            calibration_.machine.*field = static_cast<Field>(std::round(value * 1000) / 1000);
        calibration_.sources[key] = fmt::format("measured: {}", how);
    }

    void left(std::initializer_list<const char*> keys, std::string_view why) {
        for (const char* key : keys)
            calibration_.sources[key] = fmt::format("default: {}", why);
    }

    void caution(std::string text) { calibration_.cautions.push_back(std::move(text)); }
    const Machine& machine() const { return calibration_.machine; }

private:
    Calibration& calibration_;
};

template <class Number>
double real(Number number) {
    return static_cast<double>(number);
}

void record_topology(Record& record, const HostTopology& host) {
    const double cores_per_socket = std::ceil(real(host.cores.size()) / host.sockets);
    record.measured("sockets", &Machine::sockets, host.sockets, from_hwloc);
    record.measured("cores_per_socket", &Machine::cores_per_socket, cores_per_socket, from_hwloc);
    record.measured("threads_per_core", &Machine::threads_per_core, host.threads_per_core,
                    from_hwloc);
    if (record.machine().threads() == host.threads.size()) {
        record.left({"vcpus"}, "the three counts above give it");
    } else {
        record.measured("vcpus", &Machine::vcpus, real(host.threads.size()), from_hwloc);
        record.caution("the sockets or cores are not all alike, but the model takes them to be");
    }

    record.left({"cores_per_cluster", "core_cache", "cluster_cache"}, "hwloc knows no such cache");
    if (host.core_cache != 0)
        record.measured("core_cache", &Machine::core_cache, real(host.core_cache), from_hwloc);
    if (host.cluster_cache == 0) return;
    record.measured("cluster_cache", &Machine::cluster_cache, real(host.cluster_cache), from_hwloc);
    record.measured("cores_per_cluster", &Machine::cores_per_cluster, host.cores_per_cluster,
                    from_hwloc);
}

void record_transfers(Record& record, const HostTopology& host) {
    const auto transfer = [&](const char* key, double Machine::*field, std::optional<CpuPair> cpus,
                              std::string_view lack) {
        if (!cpus) return record.left({key}, lack);
        record.measured(key, field, time_line_transfer(*cpus),
                        fmt::format("ping-pong between CPUs {} and {}", cpus->first, cpus->second));
    };
    transfer("cluster_transfer_ns", &Machine::cluster_transfer_ns, host.in_cluster,
             "no cluster has a second core");
    transfer("die_transfer_ns", &Machine::die_transfer_ns, host.across_clusters,
             "no socket has a second cluster");
    transfer("socket_transfer_ns", &Machine::socket_transfer_ns, host.across_sockets,
             "there is no second socket");
}

// Inverts the model's pace for a number of busy threads.
void record_slowdowns(Record& record, const HostTopology& host) {
    record.left({"shared_clock_slowdown", "all_core_slowdown"}, one_core);
    record.left({"smt_gain"}, "no core has a second thread");
    const std::span<const Cpu> cores = host.cores;
    const double alone = time_work_on(cores.first(1)).work;
    const BusyCpus all = time_work_on(cores);

    constexpr double quiet_share = 0.9;
    if (all.share_given < quiet_share)
        record.caution(fmt::format("other processes took {:.0f}% of the CPUs' time; calibrate "
                                   "again when the host is idle",
                                   100 * (1 - all.share_given)));
    if (cores.size() > 1) {
        const double two = cores.size() == 2 ? all.work : time_work_on(cores.first(2)).work;
        const double shared = std::clamp(2 * (two / alone - 1), 0.0, 10.0);
        const double clock = 1 + shared * (1 - 1 / real(cores.size()));
        record.measured("shared_clock_slowdown", &Machine::shared_clock_slowdown, shared,
                        "fixed work on two cores, against one");
        record.measured("all_core_slowdown", &Machine::all_core_slowdown,
                        std::clamp(all.work / alone / clock - 1, 0.0, 10.0),
                        "fixed work on every core");
    }
    if (host.threads.size() > cores.size()) {
        const double gain = real(host.threads.size()) / time_work_on(host.threads).work /
                            (real(cores.size()) / all.work);
        record.measured("smt_gain", &Machine::smt_gain, std::clamp(gain, 1.0, 8.0),
                        "fixed work on every thread");
    }
}

void record_wake_ups(Record& record, const HostTopology& host) {
    if (host.cores.size() < 2)
        return record.left({"wake_time", "sleep_time", "wake_latency", "deep_wake_latency"},
                           one_core);
    const CpuPair cpus{host.cores[0], host.cores[1]};
    const WakeUp light = time_wake_up(cpus, 20us);
    const WakeUp deep = time_wake_up(cpus, 1ms);
    record.measured("wake_time", &Machine::wake_time, light.waker, "posting a semaphore");
    record.measured("sleep_time", &Machine::sleep_time, light.sleeper, "waiting on it");
    record.measured("wake_latency", &Machine::wake_latency, light.latency, "after 20 us asleep");
    record.measured("deep_wake_latency", &Machine::deep_wake_latency,
                    std::max(light.latency, deep.latency), "after 1 ms asleep");
}

// The model is run at another pace than the one that set the key, as a check.
void record_races(Record& record, const HostTopology& host) {
    if (host.cores.size() < 2) return record.left({"lost_race_share"}, one_core);
    const CpuPair cpus{host.cores[0], host.cores[1]};
    Machine machine = record.machine();
    machine.lost_race_share = count_lost_races(cpus, 10ns).lost;
    constexpr Duration work = 60ns;
    record.measured(
        "lost_race_share", &Machine::lost_race_share, machine.lost_race_share,
        fmt::format("two cores adding to one word; {} ns apart they retry {:.0f}% of the time, "
                    "and the model {:.0f}%",
                    work.count(), 100 * count_lost_races(cpus, work).retries,
                    100 * predict_retry_share(machine, work)));
}

void record_operations(Record& record) {
    record.measured("atomic_ns", &Machine::atomic_ns, time_atomic_update(), "compare-and-swap");
    record.measured("pause_ns", &Machine::pause_ns, std::max(1.0, time_pause()),
                    "the spin loop's instruction");
    const MemoryCalls memory = time_memory_calls();
    record.measured("page_fault_time", &Machine::page_fault_time, memory.page_fault,
                    "touching fresh pages, and unmapping them");
    record.measured("heap_resize_time", &Machine::heap_resize_time, memory.resize,
                    "the mean of mmap and munmap");
    const FileCalls files = time_file_calls();
    record.measured("open_time", &Machine::open_time, files.open, "files in TMPDIR");
    record.measured("seek_time", &Machine::seek_time, files.seek, "a file in TMPDIR");
}

// Comes last, since the model's time depends on the other values.
void record_cycle(Record& record) {
    if (const std::optional<double> cycle_ns = fit_cycle_ns(record.machine()))
        record.measured("cycle_ns", &Machine::cycle_ns, *cycle_ns,
                        "the model matched to three native transactions");
    else
        record.left({"cycle_ns"}, "no value makes the model match the native transactions");
}

}

Calibration calibrate() {
    const HostTopology host = discover_topology();
    Calibration calibration;
    calibration.processor = host.processor;
    calibration.machine.name = "this host";
    calibration.machine.client_time = {};
    calibration.sources["client_time"] = "set: native runs have no client processes";
    calibration.sources["validated"] = "set: no curve of this host has been compared";

    Record record(calibration);
    record.left({"all_core_exponent", "plain_miss_share", "line_busy_share", "memory_ns",
                 "deep_idle_after", "time_slice", "wake_preemption", "page_fault_lines",
                 "page_fault_serial_lines", "open_lines", "open_serial_lines"},
                "no short measurement isolates it");
    record.left({"guest_slowdown"}, "the times of sleeping and waking were measured here");
    record.left({"calm_error", "contended_error"}, "those of the built-in machines");
    record_topology(record, host);
    record_slowdowns(record, host);
    record_transfers(record, host);
    record_wake_ups(record, host);
    record_operations(record);
    record_races(record, host);
    record_cycle(record);
    return calibration;
}

}
