#include "machine_table.hpp"

namespace pgcontend {
namespace {

using namespace std::chrono_literals;
using namespace types;

ValueType<double> nanoseconds() {
    return real(0, 100'000);
}

ValueType<Duration> short_time() {
    return duration("us", 0s, 1s);
}

ValueType<std::int64_t> bytes() {
    return size(1, 0, std::int64_t{1} << 40);
}

void add_topology(KeyTable<Machine>& table) {
    table.section("Topology");
    table.add("validated", &Machine::validated, boolean(),
              "Whether predictions for it have been compared with measured curves.");
    table.add("sockets", &Machine::sockets, integer(1, 16), "Processor packages.");
    table.add("cores_per_socket", &Machine::cores_per_socket, integer(1, thread_limit),
              "Physical cores in each.");
    table.add("threads_per_core", &Machine::threads_per_core, integer(1, 8),
              "Hardware threads in each core.");
    table.add("cores_per_cluster", &Machine::cores_per_cluster, integer(0, thread_limit),
              "Cores that share a last-level cache. With 0, the whole socket does.");
    table.add("vcpus", &Machine::vcpus, integer(0, thread_limit),
              "Hardware threads over all sockets, in place of `cores_per_socket`. 0 leaves it "
              "unset.");
}

void add_core(KeyTable<Machine>& table) {
    table.section("A core");
    table.add("cycle_ns", &Machine::cycle_ns, real(0.001, 100),
              "The unit of private work in the lock and buffer managers.");
    table.add("atomic_ns", &Machine::atomic_ns, nanoseconds(),
              "An atomic update of a line that the core already owns.");
    table.add("pause_ns", &Machine::pause_ns, real(1, 100'000), "One turn of a spin loop.");
    table.add("shared_clock_slowdown", &Machine::shared_clock_slowdown, real(0, 10),
              "How much longer work takes once a few cores are busy than on one alone.");
    table.add("all_core_slowdown", &Machine::all_core_slowdown, real(0, 10),
              "How much longer again with a backend for every core: a lower clock, and backends "
              "that land on a busy core's sibling thread.");
    table.add("all_core_exponent", &Machine::all_core_exponent, real(0.1, 10),
              "That slowdown grows as the busy share of the cores to this power.");
    table.add("smt_gain", &Machine::smt_gain, real(1, 8),
              "Throughput with a backend for every thread, over that with one for every core.");
}

void add_caches(KeyTable<Machine>& table) {
    table.section("Caches");
    table.add("cluster_transfer_ns", &Machine::cluster_transfer_ns, nanoseconds(),
              "Moving a cache line between cores of one cluster.");
    table.add("die_transfer_ns", &Machine::die_transfer_ns, nanoseconds(),
              "The same between clusters of one socket.");
    table.add("socket_transfer_ns", &Machine::socket_transfer_ns, nanoseconds(),
              "The same between sockets.");
    table.add("plain_miss_share", &Machine::plain_miss_share, real(0, 4),
              "The share of a transfer that a plain access waits for, since such misses overlap.");
    table.add("line_busy_share", &Machine::line_busy_share, real(0, 4),
              "The share of a transfer during which the line can serve no other atomic operation.");
    table.add("lost_race_share", &Machine::lost_race_share, real(0, 1),
              "The chance that a core which has just loaded a line, and which another core is "
              "waiting for, loses it before its compare-and-swap.");
    table.add("core_cache", &Machine::core_cache, bytes(), "One core's own cache.");
    table.add("cluster_cache", &Machine::cluster_cache, bytes(), "One cluster's last-level cache.");
    table.add("memory_ns", &Machine::memory_ns, nanoseconds(),
              "The stall for each line of a backend's private data that has left the caches.");
}

void add_scheduler(KeyTable<Machine>& table) {
    table.section("The scheduler");
    table.add("wake_time", &Machine::wake_time, short_time(), "CPU time to wake a backend.");
    table.add("sleep_time", &Machine::sleep_time, short_time(),
              "CPU time to fall asleep. A wake-up that comes meanwhile calls it off.");
    table.add("wake_latency", &Machine::wake_latency, short_time(),
              "From the wake-up until the backend runs, after a short sleep.");
    table.add("deep_wake_latency", &Machine::deep_wake_latency, short_time(),
              "The same after a long sleep, when its core has gone deeply idle.");
    table.add("deep_idle_after", &Machine::deep_idle_after, duration("us", 1us, 1s),
              "The sleep over which the one latency rises to the other.");
    table.add(
        "guest_slowdown", &Machine::guest_slowdown, real(1, 100),
        "How many times longer sleeping and waking take than the times above, because the "
        "machine is virtual. 1 for bare metal, or if those times were measured in the guest.");
    table.add("time_slice", &Machine::time_slice, duration("ms", 10us, 1s),
              "How long a backend runs while others wait for a thread.");
    table.add("wake_preemption", &Machine::wake_preemption, real(0, 1),
              "With no thread free, the chance that a woken backend takes one from another.");
    table.add("client_time", &Machine::client_time, short_time(),
              "What a client on the same host adds to each transaction once all cores are busy. "
              "0 for clients elsewhere.");
}

void add_system_calls(KeyTable<Machine>& table) {
    table.section("System calls");
    table.add("page_fault_time", &Machine::page_fault_time, short_time(),
              "Faulting a fresh page in, and giving it back.");
    table.add("page_fault_lines", &Machine::page_fault_lines, real(0, 1000),
              "The cache lines, shared by all of Linux, that this writes.");
    table.add("page_fault_serial_lines", &Machine::page_fault_serial_lines, real(0, 1000),
              "Transfers of the hottest of them, which limit the machine's rate.");
    table.add("heap_resize_time", &Machine::heap_resize_time, short_time(),
              "One `brk`, `mmap`, `munmap` or `madvise`.");
    table.add("open_time", &Machine::open_time, short_time(), "Opening a file, and closing it.");
    table.add("open_lines", &Machine::open_lines, real(0, 1000),
              "The cache lines, shared by all of Linux, that this writes.");
    table.add("open_serial_lines", &Machine::open_serial_lines, real(0, 1000),
              "Transfers of the hottest of them.");
    table.add("seek_time", &Machine::seek_time, short_time(), "One `lseek`.");
}

void add_errors(KeyTable<Machine>& table) {
    table.section("The model's error");
    table.add("calm_error", &Machine::calm_error, real(0, 10),
              "The standard deviation of log(modelled / real) without contention, for intervals.");
    table.add("contended_error", &Machine::contended_error, real(0, 10),
              "The same where contention limits the rate.");
}

void add_postgres(KeyTable<Machine>& table) {
    const auto cycles = real(0, 1e7);
    table.section(postgres_section);
    table.add("relation_footprint", &Machine::relation_footprint, bytes(),
              "Private data that PostgreSQL touches for each relation that a transaction locks: "
              "its cache entries, plan and open file.");
    table.add(
        "warm_after", &Machine::warm_after, duration("us", 1us, 1s),
        "The work of a transaction that spends half of it in warm loops, which seldom stall.");
    table.add("warm_smt_share", &Machine::warm_smt_share, real(0, 1),
              "The share of the sibling threads' gain that such loops keep.");
    table.add("catalog_scan_cycles", &Machine::catalog_scan_cycles, cycles,
              "The work of one scan of a catalog by a cold backend, in units of `cycle_ns`.");
    table.add("manager_slowdown", &Machine::manager_slowdown, real(0.1, 100),
              "How many times longer PostgreSQL's lock and buffer managers take than ours. With 1, "
              "the model is of the native engine.");
    table.add("routine_cycles", &Machine::routine_cycles, cycles,
              "The bookkeeping of one routine of our managers, in units of `cycle_ns`.");
    table.add("hash_cycles", &Machine::hash_cycles, cycles,
              "Hashing one key, or one search of a hash table.");
    table.add("scan_cycles", &Machine::scan_cycles, cycles, "Examining one element of an array.");
    table.add("chunk_cycles", &Machine::chunk_cycles, cycles,
              "One allocation from a memory context.");
    table.add("fill_cycles", &Machine::fill_cycles, cycles,
              "Writing one cache line of new memory.");
    table.add("step_cycles", &Machine::step_cycles, cycles, "Dispatching one step.");
    table.add("transaction_cycles", &Machine::transaction_cycles, cycles,
              "Choosing, timing and counting one transaction.");
}

}

const KeyTable<Machine>& machine_table() {
    static const KeyTable<Machine> table = [] {
        KeyTable<Machine> keys;
        add_topology(keys);
        add_core(keys);
        add_caches(keys);
        add_scheduler(keys);
        add_system_calls(keys);
        add_errors(keys);
        add_postgres(keys);
        return keys;
    }();
    return table;
}

}
