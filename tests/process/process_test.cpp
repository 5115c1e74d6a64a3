// The real program for the native side, and the simulated build for the replay.
#include "pgcontend/workload/workload_file.hpp"
#include "support/csv.hpp"
#include "support/designs.hpp"
#include "support/jemalloc.hpp"
#include "support/virtual_run.hpp"
#include "tools/process.hpp"

#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>

using namespace pgcontend;
using Json = nlohmann::json;

namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

const Options join{"workload=join", "partitions=100", "protocol=prepared", "scale=10"};
const Options briefly{"transactions=30", "warmup=100ms"};

bool can_count_faults() {
    if (sanitized) WARN("skipped: a sanitizer adds page faults, and refuses LD_PRELOAD");
    return !sanitized;
}

MemoryTrace trace_of(const Options& options) {
    const Settings settings = settings_from(options);
    return record_memory_trace(settings, load_workload(settings));
}

std::vector<Options> allocators() {
    std::vector<Options> all = tests_of(families::allocator);
    if (!can_preload_jemalloc()) std::erase(all, Options{"allocator=jemalloc"});
    return all;
}

// `before` is shell text that comes before the program's name.
Words command(const Options& options, const std::string& before) {
    const std::string program = PGCONTEND_TOOLS_DIR "/pgcontend";
    Words words{"-c", before + R"( "$0" "$@")", program, "run", "--json"};
    for (const std::string& option : options)
        words.insert(words.end(), {"--set", option});
    return words;
}

Json run(const Words& words) {
    const ProcessOutcome outcome = Process("/bin/sh", words).finish();
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out);
}

Json run_natively(const Options& options, const std::string& before = "exec") {
    return run(command(options + briefly, before));
}

double per_transaction(const Json& result, const char* figure) {
    return result.at("per_transaction").at(figure);
}

KernelCounters replay(const Options& options) {
    const Settings settings = settings_from(
        options + Options{"transactions=2", "warmup=1us", "work_per_transaction=1ms"});
    const Workload workload = load_workload(settings);
    const MemoryTrace trace = record_memory_trace(settings, workload);
    return run_in_virtual_time(settings, workload, nullptr, &trace).kernel;
}

double each(std::uint64_t count, const KernelCounters& kernel) {
    return static_cast<double>(count) / kernel.transactions;
}

Options options_of(const CsvRow& row) {
    const std::string& workload = row.at("workload");
    const std::string size = workload == "star"    ? "dimensions="
                             : workload == "index" ? "indexes="
                                                   : "partitions=";
    return {"design=pg17",
            "workload=" + workload,
            size + row.at("size"),
            "protocol=" + row.at("protocol"),
            workload == "star" || workload == "count" ? "scale=1" : "scale=10",
            "max_files_per_process=" + row.at("max_files_per_process"),
            row.at("allocator") == "glibc" ? "allocator=glibc" : "allocator=glibc_tuned"};
}

struct TemporaryFolder {
    TemporaryFolder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
    ~TemporaryFolder() { std::filesystem::remove_all(path); }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    bool is_empty() const { return std::filesystem::is_empty(path); }
    std::string as_tmpdir() const { return "TMPDIR='" + path + "' exec"; }

    std::string path = std::filesystem::temp_directory_path() / "pgcontend-test.XXXXXX";
};

}

TEST_CASE("Transactions seek, open and fault as they do in PostgreSQL") {
    const bool with_faults = can_count_faults();
    for (const CsvRow& row : read_csv("transaction-costs.csv")) {
        CAPTURE(options_of(row));
        const KernelCounters kernel = replay(options_of(row));
        CHECK(each(kernel.files.seeks, kernel) == std::stod(row.at("lseek_per_tx")));
        CHECK(each(kernel.files.opens, kernel) == std::stod(row.at("open_per_tx")));

        // There PostgreSQL takes no faults with planning, by chance of layout.
        const bool is_known_miss = row.at("workload") == "count" && row.at("size") == "100" &&
                                   row.at("protocol") == "simple";
        if (!with_faults || is_known_miss) continue;
        const double measured = std::stod(row.at("minor_faults_per_tx"));
        CHECK(each(kernel.page_faults, kernel) ==
              Approx(measured).epsilon(0.3).margin(measured > 0 ? 10 : 0));
    }
}

TEST_CASE("A tuned glibc, a pool and jemalloc each spare the join its page faults") {
    if (!can_count_faults()) return;
    const double plain = per_transaction(run_natively(join), "page_faults");
    CHECK(plain == Approx(341.8).epsilon(0.3));
    for (const std::string allocator : {"glibc_tuned", "pool", "jemalloc"}) {
        if (allocator == "jemalloc" && !can_preload_jemalloc()) continue;
        CAPTURE(allocator);
        const Json result = run_natively(join + Options{"allocator=" + allocator});
        CHECK(per_transaction(result, "page_faults") < plain / 10);
        CHECK(result.at("heap").at("kept_bytes") > 100 * 27'352);
    }
}

TEST_CASE("A replay counts what real backends do, whatever the postmaster's heap has seen") {
    if (!can_count_faults()) return;
    const std::vector<Options> cases{join, Options{"workload=join", "partitions=1000"},
                                     Options{"workload=star"},
                                     join + Options{"shared_buffers=2GB", "clients=2"}};
    const Options& options = cases.at(GENERATE(0, 1, 2, 3));
    CAPTURE(options);
    const Json native = run_natively(options + Options{"work_per_transaction=0"});
    const KernelCounters replayed = replay(options);
    CHECK(replayed.page_faults > 0);
    CHECK(per_transaction(native, "page_faults") ==
          Approx(each(replayed.page_faults, replayed)).epsilon(0.05));
    CHECK(per_transaction(native, "heap_resizes") ==
          Approx(each(replayed.heap.resizes, replayed)).epsilon(0.05));
    CHECK(per_transaction(native, "file_opens") == each(replayed.files.opens, replayed));
}

TEST_CASE("A trace is the same whatever the caller's environment") {
    if (!can_count_faults()) return;
    for (const Options& allocator : allocators()) {
        CAPTURE(allocator);
        const Options options = allocator + Options{"workload=join", "partitions=1000"};
        const MemoryTrace first = trace_of(options);
        setenv("MALLOC_TOP_PAD_", "67108864", 1);
        const MemoryTrace second = trace_of(options);
        unsetenv("MALLOC_TOP_PAD_");
        CHECK(first == second);
    }
}

TEST_CASE("In a steady state, a transaction gives back the pages that it faults in") {
    if (!can_count_faults()) return;
    const MemoryTrace trace = trace_of(join);
    std::int64_t faults = 0;
    std::int64_t released = 0;
    for (const MemoryCost& cost : trace.transactions.at(0).steps) {
        faults += cost.page_faults;
        released += cost.pages_released;
    }
    CHECK(faults > 0);
    CHECK(released == faults);
}

TEST_CASE("The pool moves its budget to the size in demand, and keeps within its limit") {
    const Options pool = join + Options{"allocator=pool"};
    // A fourteenth of this is a fifth of what the scans take.
    const auto ample = trace_of(pool + Options{"memory_pool_limit=9MB"}).transactions.at(0);
    CHECK(ample.pool_hits == ample.blocks);
    const auto tight = trace_of(pool + Options{"memory_pool_limit=1MB"}).transactions.at(0);
    CHECK(tight.pool_hits > 0);
    CHECK(tight.pool_hits < tight.blocks / 2);
}

TEST_CASE("jemalloc can be chosen in a piped settings file, and its absence is explained") {
    if (!can_count_faults()) return;
    const Options absent{"allocator=jemalloc", "jemalloc_library=libabsent.so"};
    const ProcessOutcome refused = Process("/bin/sh", command(absent, "exec")).finish();
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("libjemalloc2"));
    CHECK_THROWS_WITH(trace_of(absent), ContainsSubstring("libjemalloc2"));

    if (!can_preload_jemalloc()) return;
    Words piped = command(briefly, "echo allocator = jemalloc |");
    piped.emplace_back("/dev/stdin");
    CHECK(run(piped).at("settings").at("allocator") == "jemalloc");
}

TEST_CASE("A backend keeps within the process's limit on descriptors") {
    const Options count{"workload=count", "partitions=100", "protocol=prepared"};
    CHECK(per_transaction(run_natively(count, "ulimit -n 200; exec"), "file_opens") == 0);
    const Json limited = run_natively(count, "ulimit -n 100; exec");
    CHECK(per_transaction(limited, "file_opens") == 100);
    CHECK_THAT(limited.at("notes").dump(), ContainsSubstring("ulimit -n"));
    const ProcessOutcome refused =
        Process("/bin/sh", command(count, "ulimit -n 40; exec")).finish();
    CHECK_THAT(refused.err, ContainsSubstring("insufficient file descriptors"));
}

TEST_CASE("A backend keeps as many files open as each release's max_safe_fds") {
    const std::pair<const char*, std::uint32_t> logged[] = {
        {"pg15", 985}, {"pg16", 984}, {"pg17", 984}, {"pg18", 990}};
    for (const auto& [design, files] : logged)
        CHECK(DescriptorLimit::of(with({}, "design", design)).open_files == files);

    const Options count{"workload=count", "protocol=prepared", "design=pg17",
                        "max_files_per_process=100"};
    CHECK(per_transaction(run_natively(count + Options{"partitions=84"}), "file_opens") == 0);
    CHECK(per_transaction(run_natively(count + Options{"partitions=85"}), "file_opens") == 85);
}

TEST_CASE("A pooled backend opens each tenant's files") {
    const Options pooled{"workload=count", "partitions=30", "protocol=prepared",
                         "clients=4",      "pool_size=1",   "max_files_per_process=100"};
    CHECK(per_transaction(run_natively(pooled + Options{"tenants=2"}), "file_opens") == 0);
    CHECK(per_transaction(run_natively(pooled + Options{"tenants=4"}), "file_opens") == 30);
}

TEST_CASE("A run removes its files and those of a killed run, but not a live one's") {
    const TemporaryFolder folder;
    Process live("/bin/sh", command({"time=100"}, folder.as_tmpdir()));
    REQUIRE(eventually([&] {
        return !folder.is_empty() &&
               !std::filesystem::is_empty(*std::filesystem::directory_iterator(folder.path));
    }));
    run_natively({}, folder.as_tmpdir());
    CHECK(!folder.is_empty());

    kill(live.pid(), SIGKILL);
    live.finish();
    CHECK(eventually([&] {
        run_natively({}, folder.as_tmpdir());
        return folder.is_empty();
    }));
}

TEST_CASE("A workload file allocates and seeks, within limits") {
    const auto parse = [](const std::string& steps) {
        return parse_workload("format 1\ntable t\ntransaction x\n" + steps + "\ngroup g\nrun x\n",
                              "file");
    };
    using Allocate = step::Allocate;
    const std::vector<Step> expected{
        Allocate{Allocate::Context::planner, Allocate::Written::sparse, 27 << 10, 3},
        step::DeleteContext{Allocate::Context::planner}, step::Seek{}};
    CHECK(parse("allocate planner 27kB count=3 written=sparse\ndelete_context planner\nseek t")
              .transactions.at(0)
              .steps == expected);
    CHECK_THROWS_WITH(parse("allocate 1kB"), ContainsSubstring("needs a context"));
    CHECK_THROWS_WITH(parse("delete_context prepare"), ContainsSubstring("needs a context"));
    CHECK_THROWS_WITH(parse("allocate executor 2GB"), ContainsSubstring("1GB"));
    CHECK_THROWS_WITH(parse("allocate executor 1GB count=65"), ContainsSubstring("64GB"));
}
