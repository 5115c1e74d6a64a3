// To add a setting, give Settings a field and add one entry here. Then run the config test with
// PGCONTEND_UPDATE_DOCS=1, which rewrites the tables of docs/settings.md. A setting that only some
// designs have is declared by them instead: see config/design.hpp.
#include "settings_table.hpp"

#include "pgcontend/config/design.hpp"
#include "pgcontend/config/words.hpp"
#include "presets.hpp"

#include <fmt/format.h>

namespace pgcontend {
namespace {

using namespace std::chrono_literals;
using namespace types;

constexpr std::int64_t client_limit = 100'000;
constexpr Duration longest_run = std::chrono::days(30);
constexpr Duration longest_timeout = std::chrono::milliseconds(INT32_MAX);

ValueType<std::string> design_names() {
    std::vector<std::string_view> names;
    for (const DesignPreset& preset : design_presets())
        names.push_back(preset.name);
    return word(names);
}

void add_family(KeyTable<Settings>& table, const Family& family, std::string help) {
    std::vector<std::string_view> names;
    for (const Design* design : designs_of(family)) {
        names.push_back(design->name);
        help += fmt::format(" `{}`: {}.", design->name, design->help);
    }
    table.add(family.key, family.choice, word(names), help);
}

void add_settings_of(KeyTable<Settings>& table, const Family& family) {
    std::string_view previous = family.key;
    for (const AnyDesignSetting* setting : design_settings(family)) {
        const std::string key(setting->key);
        const std::string help =
            fmt::format("Under `{}`: {}", fmt::join(owners_of(family, key), "`, `"), setting->help);
        table.insert(
            setting->after.empty() ? previous : setting->after,
            {setting->key, {}, setting->accepted, {}, help, setting->words},
            {[=](Settings& target, std::string_view text) {
                 target.design_values[key] = to_text(setting->value_of(text));
             },
             [=](const Settings& source) { return setting->value_of(setting->text_in(source)); }});
        previous = setting->key;
    }
}

void add_run(KeyTable<Settings>& table) {
    table.section("The run");
    table.add("clients", &Settings::clients, integer(1, client_limit),
              "Clients that run transactions at once.");
    table.add("time", &Settings::time, duration("s", 1us, longest_run, Zero::allowed),
              "Measured time, after warm-up. 0 leaves it unset.");
    table.add("transactions", &Settings::transactions, integer(0, 1'000'000'000'000),
              "Transactions for each client after warm-up, committed or aborted, in place of "
              "`time`. 0 leaves it unset.");
    table.add("warmup", &Settings::warmup, duration("s", 0s, longest_run),
              "Time at the start whose results are discarded.");
    table.add("rate", &Settings::rate, real(0.001, 1e9, Zero::allowed),
              "Transactions started each second by all clients together; latency then includes "
              "the time spent queued. With 0, each starts when the last one ends.");
    table.add("seed", &Settings::seed, integer(0, INT64_MAX), "The seed of all random choices.");
    table.add("pool_size", &Settings::pool_size, integer(0, client_limit),
              "Backends that the clients share, as behind a transaction pooler; latency includes "
              "the queue. With 0, each client has its own.");
    table.add("max_tries", &Settings::max_tries, integer(1, 1'000'000),
              "How often a transaction is tried, with the same keys, before a deadlock or a lock "
              "timeout counts as its failure. As in pgbench.");
}

void add_workload(KeyTable<Settings>& table) {
    table.section("The workload");
    table.add("workload", &Settings::workload,
              one_of<WorkloadKind>({
                  {"select", WorkloadKind::select},
                  {"join", WorkloadKind::join},
                  {"star", WorkloadKind::star},
                  {"index", WorkloadKind::index},
                  {"count", WorkloadKind::count},
                  {"dump", WorkloadKind::dump},
                  {"drop", WorkloadKind::drop},
                  {"cursors", WorkloadKind::cursors},
                  {"nested", WorkloadKind::nested},
                  {"tpcb", WorkloadKind::tpcb},
                  {"simple_update", WorkloadKind::simple_update},
              }),
              "The built-in workload.");
    table.add("workload_file", &Settings::workload_file, path(),
              "A workload file, in place of the built-in workload. In a settings file, a relative "
              "path starts from that file's directory.");
    table.add("partitions", &Settings::partitions, integer(0, 1'000'000),
              "Partitions of the table in `select`, `join`, `count`, `tpcb` and `simple_update`. 0 "
              "is a plain table.");
    table.add("dimensions", &Settings::dimensions, integer(1, 1000), "Dimension tables in `star`.");
    table.add("indexes", &Settings::indexes, integer(0, 100'000),
              "Indexes beside the primary key in `index`, and on each table of `drop`.");
    table.add("tables", &Settings::tables, integer(1, 10'000'000),
              "Tables that each transaction of `dump` or `drop` locks.");
    table.add("scale", &Settings::scale, integer(1, 100'000),
              "Multiplies the number of rows, as pgbench's scale factor does.");
    table.add("keys", &Settings::keys, integer(1, 1'000'000),
              "Keys that each query of `select` looks up.");
    table.add("cursors", &Settings::cursors, integer(0, 100'000),
              "Cursors that stay open in `cursors`, each with a pin on a page of its own.");
    table.add("nesting", &Settings::nesting, integer(1, 100),
              "Queries in `nested` that run one inside another, below the outer one.");
    table.add("loops", &Settings::loops, integer(1, 10'000),
              "Outer rows in `nested`, each of which runs the inner queries again.");
    table.add("tenants", &Settings::tenants, integer(1, 1'000'000),
              "Copies of the schema. Clients are dealt out over them, and so lock different OIDs "
              "and read different pages.");
    table.add("index_filtering", &Settings::index_filtering, boolean(),
              "Planning opens only the indexes on columns that the query names, as David Geier "
              "proposed.");
    table.add("first_oid", &Settings::first_oid, integer(16'384, 4'000'000'000),
              "The OID at which the schema starts. A relation's OID picks its fast-path group and "
              "its lock partition.");
    table.add(
        "placements", &Settings::placements, integer(1, 99),
        "Placements of the OIDs that the model tries, from lucky to unlucky; it reports their "
        "median and range. Unless given, there is one if `first_oid` or a workload file "
        "fixes the OIDs.");
    table.add("draw_unknowns", &Settings::draw_unknowns, boolean(),
              "For the model: the seed also draws the OIDs and the machine's uncertain parameters. "
              "Sweeps set it.");
    table.add("profile", &Settings::profile, boolean(),
              "Whether a run records where its time goes, as `run --profile` does.");
    table.add("protocol", &Settings::protocol,
              one_of<Protocol>({{"simple", Protocol::simple}, {"prepared", Protocol::prepared}}),
              "Plan every time, or use the plan that a prepared statement settles on.");
    table.add("plan_cache_mode", &Settings::plan_cache_mode,
              one_of<PlanCacheMode>({
                  {"auto", PlanCacheMode::automatic},
                  {"force_generic_plan", PlanCacheMode::force_generic_plan},
                  {"force_custom_plan", PlanCacheMode::force_custom_plan},
              }),
              "Which plan a prepared statement uses, as in PostgreSQL.");
    table.add("work_per_transaction", &Settings::work_per_transaction, duration("ms", 0s, 1h),
              "CPU time that each transaction spends outside the lock and buffer managers. With "
              "0, tps is not SQL throughput.");
    table.add(
        "single_client_tps", &Settings::single_client_tps, real(0.001, 1e9, Zero::allowed),
        "Sets `work_per_transaction` so that one client reaches this rate. 0 leaves it unset.");
    table.add("cold_run", &Settings::cold_run, duration("s", 0s, 10h),
              "For the model: every backend starts new, and tps is the average over a run this "
              "long, as pgbench's is. So are `single_client_tps` and `planned_tps`. With 0, "
              "backends are warm.");
    table.add("planned_work", &Settings::planned_work, duration("ms", 0s, 1h),
              "Under `cold_run`, the `work_per_transaction` of a prepared statement's first "
              "executions, which are planned. With 0, it is estimated.");
    table.add("planned_tps", &Settings::planned_tps, real(0.001, 1e9, Zero::allowed),
              "Sets `planned_work` from one client's rate when the statement is planned every "
              "time. 0 leaves it unset.");
    table.add("ddl_share", &Settings::ddl_share, real(0, 1),
              "The fraction of transactions that take a strong lock, as DDL does.");
    table.add("ddl_hold", &Settings::ddl_hold, duration("ms", 0s, 1h),
              "How long such a transaction holds its lock.");
    table.add("ddl_mode", &Settings::ddl_mode, lock_mode(), "The mode of that lock.");
}

void add_lock_manager(KeyTable<Settings>& table) {
    table.section("The lock manager");
    table.add("design", &Settings::design, design_names(),
              "The PostgreSQL release to follow: a preset of defaults, which other keys override "
              "in any order.");
    table.add("max_connections", &Settings::max_connections, integer(1, backend_limit),
              "As in PostgreSQL, where it also sizes the lock table. Unless given, it grows to fit "
              "the backends.");
    table.add("max_locks_per_transaction", &Settings::max_locks_per_transaction,
              integer(10, INT32_MAX),
              "As in PostgreSQL: the lock table's room for each backend, which all of them share.");
    table.add("max_prepared_transactions", &Settings::max_prepared_transactions,
              integer(0, backend_limit),
              "As in PostgreSQL. Each adds as much room to the lock table as a connection does.");
    table.add("max_worker_processes", &Settings::max_worker_processes, integer(0, backend_limit),
              "As in PostgreSQL. Each has a backend's slot and its room in the lock table, but no "
              "such process runs.");
    table.add("max_wal_senders", &Settings::max_wal_senders, integer(0, backend_limit),
              "The same for WAL senders.");
    table.add("autovacuum_max_workers", &Settings::autovacuum_max_workers,
              integer(1, backend_limit), "The same for autovacuum workers, up to `pg17`.");
    table.add("autovacuum_worker_slots", &Settings::autovacuum_worker_slots,
              integer(1, backend_limit), "The same for autovacuum workers, from `pg18` on.");
    add_family(table, families::fastpath, "The slots for weak relation locks.");
    table.add("local_locks", &Settings::local_locks,
              one_of<LocalLocks>({{"hashed", LocalLocks::hashed}, {"dense", LocalLocks::dense}}),
              "A backend's private lock table: PostgreSQL's, or one with a cheaper hash, whose "
              "commit costs by the locks held and not by its size.");
    table.add("lock_records", &Settings::lock_records,
              one_of<LockRecords>({
                  {"postgres", LockRecords::postgres},
                  {"compact", LockRecords::compact},
              }),
              "The sizes of LOCK and PROCLOCK: 152 and 64 bytes, or 128 and 56.");
    table.add("lock_table", &Settings::lock_table,
              one_of<LockTableKind>({
                  {"budgeted", LockTableKind::budgeted},
                  {"fixed", LockTableKind::fixed},
                  {"growing", LockTableKind::growing},
              }),
              "Where the lock table ends: when spare shared memory does, at its nominal size (as "
              "in `pg19`), or at `lock_table_growth_limit`.");
    table.add("lock_table_growth_limit", &Settings::lock_table_growth_limit,
              size(1 << 20, 1, 65'536),
              "The most that a `growing` lock table may take beyond its budget.");
    table.add("lock_partitions", &Settings::lock_partitions, integer(1, 1024),
              "Partitions of the shared lock table: PostgreSQL's NUM_LOCK_PARTITIONS.");
    add_family(table, families::lwlock, "How every LWLock is taken, in both managers.");
    table.add("deadlock_timeout", &Settings::deadlock_timeout, duration("ms", 1ms, longest_timeout),
              "How long a backend waits for a lock before it looks for a deadlock.");
    table.add("lock_timeout", &Settings::lock_timeout, duration("ms", 0s, longest_timeout),
              "How long a backend waits for a lock before it aborts. With 0, it waits for ever.");
}

void add_buffer_manager(KeyTable<Settings>& table) {
    table.section("The buffer manager");
    table.add("shared_buffers", &Settings::shared_buffers, size(page_bytes, 16, INT32_MAX / 2),
              "The size of the buffer pool, as in PostgreSQL.");
    table.add("buffer_partitions", &Settings::buffer_partitions, integer(1, 65'536),
              "Partitions of the buffer mapping table: PostgreSQL's NUM_BUFFER_PARTITIONS.");
    add_family(table, families::buffer_replacement, "How a buffer changes pages.");
    table.add("freelist_probes", &Settings::freelist_probes, integer(1, 32),
              "Freelists of the mapping table that are tried before more memory is taken. Unless "
              "given, 8 under `evict_lock`.");
    table.add("freelist_return", &Settings::freelist_return,
              one_of<FreelistReturn>({
                  {"old_tag", FreelistReturn::old_tag},
                  {"new_tag", FreelistReturn::new_tag},
                  {"random", FreelistReturn::random},
              }),
              "The freelist that an evicted page's mapping entry joins. Unless given, `random` "
              "under `evict_lock`.");
    table.add("page_read_time", &Settings::page_read_time, duration("us", 0s, 1s),
              "CPU time to read a page from the operating system's cache.");
    table.add("page_write_time", &Settings::page_write_time, duration("us", 0s, 1s),
              "CPU time to write a dirty victim to that cache.");
    table.add("read_failure_rate", &Settings::read_failure_rate, real(0, 1),
              "The fraction of page reads that fail, and abort their transaction.");
    table.add("write_failure_rate", &Settings::write_failure_rate, real(0, 1),
              "The same for writes of dirty victims.");
    add_family(table, families::clock_sweep, "How the search for a victim moves on.");
    add_family(table, families::buffer_state, "How a buffer's descriptor is pinned and locked.");
    add_family(table, families::pin_tracking, "How a backend counts its own pins.");
    table.add("buffer_lookup", &Settings::buffer_lookup,
              one_of<BufferLookup>(
                  {{"latched", BufferLookup::latched}, {"optimistic", BufferLookup::optimistic}}),
              "Whether a hit takes the mapping partition's lock and the content lock, or reads "
              "without them and checks afterwards.");
    table.add(
        "hot_pins", &Settings::hot_pins, boolean(),
        "Under `optimistic`, a page in frequent use is pinned in the backend's own cache line.");
    table.add("leak_check", &Settings::leak_check, boolean(),
              "Look for leaked pins at each commit, as PostgreSQL's assertion builds do.");
}

void add_commit(KeyTable<Settings>& table) {
    table.section("Commit");
    table.add(
        "commit_flush_time", &Settings::commit_flush_time, duration("ms", 0s, 1s),
        "How long a flush of WAL takes, with any wait for a synchronous standby. Unless it is "
        "given, advice tries 0.1 to 2 ms.");
    table.add("synchronous_commit", &Settings::synchronous_commit,
              one_of<SynchronousCommit>({
                  {"on", SynchronousCommit::on},
                  {"off", SynchronousCommit::off},
                  {"local", SynchronousCommit::local},
                  {"remote_write", SynchronousCommit::remote_write},
                  {"remote_apply", SynchronousCommit::remote_apply},
              }),
              "As in PostgreSQL. With any value but `off`, a commit waits for its flush.");
    table.add("commit_delay", &Settings::commit_delay, duration("us", 0s, 100ms),
              "As in PostgreSQL: a pause before a flush, so that more commits can share it.");
    table.add("commit_siblings", &Settings::commit_siblings, integer(0, 1000),
              "As in PostgreSQL: the other running writers that it takes for that pause.");
}

void add_process(KeyTable<Settings>& table) {
    table.section("Memory and files");
    add_family(table, families::allocator, "Where memory contexts get their blocks.");
    table.add("max_files_per_process", &Settings::max_files_per_process, integer(64, INT32_MAX),
              "As in PostgreSQL: the files that a backend may keep open, if `ulimit -n` allows.");
}

void add_host(KeyTable<Settings>& table) {
    table.section("The host");
    table.add(
        "huge_pages", &Settings::huge_pages,
        one_of<HugePages>({
            {"off", HugePages::off},
            {"on", HugePages::on},
            {"try", HugePages::attempt},
        }),
        "Whether shared memory asks for huge pages. With `try`, the run goes on without them.");
    table.add(
        "numa", &Settings::numa,
        one_of<Numa>({
            {"off", Numa::off},
            {"interleave", Numa::interleave},
            {"spread", Numa::spread},
        }),
        "Placement on NUMA nodes. `off` leaves it to Linux, `interleave` deals the pages of shared "
        "memory out over all nodes, and `spread` also binds backends to the nodes in turn.");
}

}

const KeyTable<Settings>& settings_table() {
    static const KeyTable<Settings> table = [] {
        KeyTable<Settings> keys;
        add_run(keys);
        add_workload(keys);
        add_lock_manager(keys);
        add_buffer_manager(keys);
        add_commit(keys);
        add_process(keys);
        add_host(keys);
        for (const Family& family : families::all)
            add_settings_of(keys, family);
        return keys;
    }();
    return table;
}

}
