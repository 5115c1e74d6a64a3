#pragma once

#include "pgcontend/config/named_value.hpp"
#include "pgcontend/config/units.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace pgcontend {

inline constexpr std::uint32_t thread_limit = 4096;

// A server, as the model sees it. machine_table.cpp has each field's meaning and range, and
// docs/model.md says where the initial values come from.
struct Machine {
    using Nanoseconds = std::chrono::nanoseconds;
    using Microseconds = std::chrono::microseconds;

    std::string name; // As the user gave it. Not a key.
    bool validated = false;

    // Topology.
    std::uint32_t sockets = 1;
    std::uint32_t cores_per_socket = 8;
    std::uint32_t threads_per_core = 2;
    std::uint32_t cores_per_cluster = 0; // Zero: a socket is one cluster.
    std::uint32_t vcpus = 0;             // Zero: as many as the above make.

    // A core.
    double cycle_ns = 0.7;
    double atomic_ns = 5;
    double pause_ns = 30;
    double shared_clock_slowdown = 0.05;
    double all_core_slowdown = 0.5;
    double all_core_exponent = 1;
    double smt_gain = 1.35;

    // Caches.
    double cluster_transfer_ns = 25;
    double die_transfer_ns = 100;
    double socket_transfer_ns = 150;
    double plain_miss_share = 0.269;
    double line_busy_share = 1.15;
    double lost_race_share = 0.33;
    std::uint64_t core_cache = 1 << 20;
    std::uint64_t cluster_cache = 32 << 20;
    double memory_ns = 10;

    // The operating system.
    Duration wake_time = Nanoseconds(1000);
    Duration sleep_time = Nanoseconds(500);
    Duration wake_latency = Nanoseconds(3050);
    Duration deep_wake_latency = Nanoseconds(11'000);
    Duration deep_idle_after = Microseconds(4210);
    double guest_slowdown = 1;
    Duration time_slice = Microseconds(3000);
    double wake_preemption = 0.166;
    Duration client_time = Nanoseconds(2000);
    Duration page_fault_time = Nanoseconds(1150);
    double page_fault_lines = 2;
    double page_fault_serial_lines = 1.77;
    Duration heap_resize_time = Nanoseconds(1000);
    Duration open_time = Nanoseconds(1600);
    double open_lines = 7.13;
    double open_serial_lines = 1.23;
    Duration seek_time = Nanoseconds(150);

    // How far off predictions are: standard deviations of log(modelled / real).
    double calm_error = 0.09;
    double contended_error = 0.3;

    // PostgreSQL's own costs. No built-in machine changes them. Work is in units of cycle_ns.
    std::uint64_t relation_footprint = 1480;
    Duration warm_after = Microseconds(937);
    double warm_smt_share = 0.33;
    double catalog_scan_cycles = 6000;
    double manager_slowdown = 1.6;
    double routine_cycles = 10;
    double hash_cycles = 13;
    double scan_cycles = 0.8;
    double chunk_cycles = 9;
    double fill_cycles = 2.5;
    double step_cycles = 35;
    double transaction_cycles = 300;

    std::uint32_t threads() const {
        return vcpus != 0 ? vcpus : sockets * cores_per_socket * threads_per_core;
    }
    std::uint32_t cores() const { return (threads() + threads_per_core - 1) / threads_per_core; }
};

// NAME or FILE, and then any changes: "epyc-96c:vcpus=64,sockets=2". Throws InputError.
Machine load_machine(const std::string& specification);
// With a list of changes, as after that colon. It keeps its name.
Machine changed(Machine machine, const std::string& list);

// Those of conf/machines, which are built in.
std::vector<std::string> machine_names();

// Every key's value, in the manual's order.
std::vector<NamedValue> describe(const Machine& machine);
// The text of a machine file, with any comments beside their keys. It sets every key, but those of
// PostgreSQL's costs only if they were changed.
std::string machine_file(const Machine& machine,
                         const std::map<std::string, std::string>& comments = {});
std::string machine_help();

}
