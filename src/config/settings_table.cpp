// To add a setting, give Settings a field and add one entry here. Then run the config test with
// PGCONTEND_UPDATE_DOCS=1, which rewrites the tables of docs/settings.md.
#include "settings_table.hpp"

#include "designs.hpp"

namespace pgcontend {
namespace {

using namespace std::chrono_literals;
using namespace types;

constexpr std::int64_t client_limit = 100'000;
constexpr Duration longest_run = std::chrono::days(30);
constexpr Duration longest_timeout = std::chrono::milliseconds(INT32_MAX);

ValueType<int> design_names() {
    std::vector<std::pair<std::string_view, Design>> words;
    for (const DesignPreset& preset : design_presets())
        words.emplace_back(preset.name, preset.design);
    return one_of(words);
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
              }),
              "The built-in workload.");
    table.add("workload_file", &Settings::workload_file, path(),
              "A workload file, in place of the built-in workload. In a settings file, a relative "
              "path starts from that file's directory.");
    table.add("partitions", &Settings::partitions, integer(0, 1'000'000),
              "Partitions of the table in `select`, `join` and `count`. 0 is a plain table.");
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
    table.add("fastpath", &Settings::fastpath,
              one_of<FastPathKind>({
                  {"none", FastPathKind::none},
                  {"linear", FastPathKind::linear},
                  {"grouped", FastPathKind::grouped},
                  {"hashed", FastPathKind::hashed},
                  {"shared", FastPathKind::shared},
                  {"victim", FastPathKind::victim},
                  {"lock_free", FastPathKind::lock_free},
              }),
              "The slots for weak relation locks: none, 16 for each backend (up to `pg17`), groups "
              "of 16 chosen by OID, an array probed from the OID, groups that all backends share, "
              "16 private slots backed by shared groups, or a table that grows and has no latch.");
    table.add("fastpath_groups", &Settings::fastpath_groups, integer(1, fastpath_group_limit),
              "Groups for each backend, under `grouped`, `shared` and `victim`. Unless given, "
              "`max_locks_per_transaction` rounded up to a power of two and divided by 16, kept "
              "within this range.");
    table.add("fastpath_hash", &Settings::fastpath_hash,
              one_of<FastPathHash>({
                  {"pg18", FastPathHash::pg18},
                  {"prototype", FastPathHash::prototype},
              }),
              "How `grouped` finds an OID's group: OID * 49157, or OID * 7883 + 4481.");
    table.add("fastpath_slots", &Settings::fastpath_slots, integer(1, 16 * fastpath_group_limit),
              "Slots for each backend under `hashed`.");
    table.add(
        "fastpath_shared_groups", &Settings::fastpath_shared_groups, integer(0, 1 << 24),
        "Groups in the shared array of `shared` and `victim`. With 0, there are as many slots "
        "in all as `grouped` would have.");
    table.add("local_locks", &Settings::local_locks,
              one_of<LocalLocks>({{"hashed", LocalLocks::hashed}, {"dense", LocalLocks::dense}}),
              "A backend's private lock table: PostgreSQL's, or one with a cheaper hash, whose "
              "commit costs by the locks held and not by its size.");
    table.add("lock_hierarchy", &Settings::lock_hierarchy, boolean(),
              "Under `lock_free`, partitions and indexes take no slot of their own, but a bit in "
              "an entry that covers 16 OIDs.");
    table.add("lock_inheritance", &Settings::lock_inheritance, boolean(),
              "Under `lock_free`, weak locks stay in place for the next transaction, unless a "
              "strong locker takes them away.");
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
    table.add("buffer_replacement", &Settings::buffer_replacement,
              one_of<BufferReplacement>({
                  {"two_locks", BufferReplacement::two_locks},
                  {"one_lock", BufferReplacement::one_lock},
                  {"evict_lock", BufferReplacement::evict_lock},
                  {"placeholder", BufferReplacement::placeholder},
              }),
              "How a buffer changes pages: under both pages' mapping partitions, under one at a "
              "time, behind a BufferEvict lock, or after reserving the new page's entry.");
    table.add("placeholder_wait", &Settings::placeholder_wait,
              one_of<PlaceholderWait>({
                  {"evict_lock", PlaceholderWait::evict_lock},
                  {"condition_variable", PlaceholderWait::condition_variable},
              }),
              "What a backend sleeps on when it finds another's `placeholder`.");
    table.add("evict_locks", &Settings::evict_locks, integer(1, 65'536),
              "BufferEvict locks, or condition variables, of `evict_lock` and `placeholder`.");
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
    table.add("pin_tracking", &Settings::pin_tracking,
              one_of<PinTracking>({
                  {"dense", PinTracking::dense},
                  {"array_hash", PinTracking::array_hash},
                  {"lru", PinTracking::lru},
                  {"spill_all", PinTracking::spill_all},
                  {"hash_only", PinTracking::hash_only},
                  {"none", PinTracking::none},
              }),
              "How a backend counts its own pins: a count for every buffer, a small array that "
              "overflows into a hash table in one of three ways, the table alone, or not at all.");
    table.add("pin_array_size", &Settings::pin_array_size, integer(1, 1024),
              "Entries in the array of `array_hash`, `lru` and `spill_all`: PostgreSQL's "
              "REFCOUNT_ARRAY_ENTRIES.");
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

void add_process(KeyTable<Settings>& table) {
    constexpr std::int64_t megabyte = 1024; // In kB.
    table.section("Memory and files");
    table.add("allocator", &Settings::allocator,
              one_of<AllocatorKind>({
                  {"glibc", AllocatorKind::glibc},
                  {"glibc_tuned", AllocatorKind::glibc_tuned},
                  {"pool", AllocatorKind::pool},
                  {"jemalloc", AllocatorKind::jemalloc},
              }),
              "Where memory contexts get their blocks.");
    table.add("malloc_top_pad", &Settings::malloc_top_pad, size(1024, 0, 1024 * megabyte),
              "M_TOP_PAD of `glibc_tuned`: extra memory taken when the heap grows, and kept when "
              "it shrinks.");
    table.add("malloc_mmap_threshold", &Settings::malloc_mmap_threshold,
              size(1024, 0, 32 * megabyte),
              "M_MMAP_THRESHOLD of `glibc_tuned`: a request this large that the heap cannot "
              "satisfy gets its own mapping.");
    table.add("malloc_trim_threshold", &Settings::malloc_trim_threshold,
              size(1024, 0, 1024 * megabyte),
              "M_TRIM_THRESHOLD of `glibc_tuned`: the heap shrinks when this much is free at its "
              "top.");
    table.add("memory_pool_limit", &Settings::memory_pool_limit,
              size(1024, 0, 1024 * 1024 * megabyte),
              "The most free memory that each backend's `pool` keeps.");
    table.add("jemalloc_library", &Settings::jemalloc_library, path(),
              "The library that `jemalloc` preloads: a soname or a path.");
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
        add_process(keys);
        add_host(keys);
        return keys;
    }();
    return table;
}

}
