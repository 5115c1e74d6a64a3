#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/config/units.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace pgcontend {

enum class WorkloadKind {
    select,
    join,
    star,
    index,
    count,
    dump,
    drop,
    cursors,
    nested,
    tpcb,
    simple_update
};
enum class Protocol { simple, prepared };
enum class PlanCacheMode { automatic, force_generic_plan, force_custom_plan };
enum class LocalLocks { hashed, dense };
enum class LockRecords { postgres, compact };
enum class LockTableKind { budgeted, fixed, growing };
enum class BufferLookup { latched, optimistic };
enum class FreelistReturn { old_tag, new_tag, random };
enum class SynchronousCommit { off, local, remote_write, on, remote_apply };
enum class HugePages { off, on, attempt };
enum class Numa { off, interleave, spread };

// Everything that describes one run. The initial values are the defaults of `design = pg18`;
// the settings table has each one's name, range and help.
struct Settings {
    // The run.
    std::uint32_t clients = 1;
    Duration time{};                // Zero: not given.
    std::uint64_t transactions = 0; // For each client. Zero: not given.
    Duration warmup = std::chrono::milliseconds(200);
    double rate = 0; // Zero: closed loop.
    std::uint64_t seed = 1;
    std::uint32_t pool_size = 0; // Zero: a backend for each client.
    std::uint32_t max_tries = 1;

    // The workload.
    WorkloadKind workload = WorkloadKind::select;
    std::string workload_file; // Replaces the built-in workload.
    std::shared_ptr<const std::string>
        workload_text; // Its bytes, once WorkloadFiles has read them.
    std::uint32_t partitions = 0;
    std::uint32_t dimensions = 10;
    std::uint32_t indexes = 0;
    std::uint32_t tables = 1000;
    std::uint32_t scale = 1;
    std::uint32_t keys = 1;
    std::uint32_t cursors = 10;
    std::uint32_t nesting = 3;
    std::uint32_t loops = 100;
    std::uint32_t tenants = 1;
    bool index_filtering = false;
    std::uint32_t first_oid = 16384;
    std::uint32_t placements = 3;
    bool draw_unknowns = false;
    bool profile = false;
    Protocol protocol = Protocol::simple;
    PlanCacheMode plan_cache_mode = PlanCacheMode::automatic;
    Duration work_per_transaction{};
    double single_client_tps = 0; // Zero: not given.
    Duration cold_run{};          // Zero: backends are warm.
    Duration planned_work{};      // Zero: it follows from the steps' weights.
    double planned_tps = 0;       // Zero: not given.
    double ddl_share = 0;
    Duration ddl_hold = std::chrono::milliseconds(1);
    LockMode ddl_mode = LockMode::access_exclusive;

    // The lock manager.
    std::string design = "pg18";
    unsigned release = 18; // The PostgreSQL release that `design` builds on. Not a setting.
    std::uint32_t max_connections = 100;
    std::uint32_t max_locks_per_transaction = 64;
    std::uint32_t max_prepared_transactions = 0;
    std::uint32_t max_worker_processes = 8;
    std::uint32_t max_wal_senders = 10;
    std::uint32_t autovacuum_max_workers = 3;
    std::uint32_t autovacuum_worker_slots = 16;
    std::string fastpath = "grouped";
    std::string lwlock = "postgres";
    LocalLocks local_locks = LocalLocks::hashed;
    LockRecords lock_records = LockRecords::postgres;
    LockTableKind lock_table = LockTableKind::budgeted;
    std::uint32_t lock_table_growth_limit = 1024; // In MB.
    std::uint32_t lock_partitions = 16;
    Duration deadlock_timeout = std::chrono::seconds(1);
    Duration lock_timeout{}; // Zero: wait for ever.

    // The buffer manager.
    std::uint32_t shared_buffers = 16384; // In pages.
    std::uint32_t buffer_partitions = 128;
    std::string buffer_replacement = "one_lock";
    std::uint32_t freelist_probes = 1;
    FreelistReturn freelist_return = FreelistReturn::old_tag;
    Duration page_read_time = std::chrono::microseconds(3);
    Duration page_write_time = std::chrono::microseconds(3);
    double read_failure_rate = 0;
    double write_failure_rate = 0;
    std::string clock_sweep = "one_hand";
    std::string buffer_state = "pg18";
    std::string pin_tracking = "array_hash";
    BufferLookup buffer_lookup = BufferLookup::latched;
    bool hot_pins = false;
    bool leak_check = false;

    // Commit.
    Duration commit_flush_time = std::chrono::microseconds(500);
    SynchronousCommit synchronous_commit = SynchronousCommit::on;
    Duration commit_delay{};
    std::uint32_t commit_siblings = 5;

    // Memory and files.
    std::string allocator = "glibc";
    std::uint32_t max_files_per_process = 1000;

    // The host.
    HugePages huge_pages = HugePages::attempt;
    Numa numa = Numa::off;

    // The settings that single designs declare, as text. DesignSetting::of() reads one.
    std::map<std::string, std::string, std::less<>> design_values;

    // Where each key that the user gave was last set: "FILE:LINE" or "--set".
    std::map<std::string, std::string, std::less<>> origins;

    bool is_given(std::string_view key) const { return origins.contains(key); }

    // PostgreSQL's MaxBackends: the connections, and the slots of its background processes.
    std::uint32_t max_backends() const {
        const std::uint32_t autovacuum_workers =
            release >= 18 ? autovacuum_worker_slots : autovacuum_max_workers;
        // The autovacuum launcher and, from 17 on, the worker that synchronizes replication slots.
        const std::uint32_t special_workers = release >= 17 ? 2 : 1;
        return max_connections + autovacuum_workers + special_workers + max_worker_processes +
               max_wal_senders;
    }

    // PostgreSQL's NLOCKENTS: the locks that the lock table is sized for.
    std::uint64_t nominal_locks() const {
        return std::uint64_t{max_locks_per_transaction} *
               (max_backends() + max_prepared_transactions);
    }

    // Throws an InputError that names `key`, its value and where it was set, then `reason`.
    [[noreturn]] void refuse(std::string_view key, std::string_view reason) const;
};

}
