#include "model_runs.hpp"
#include "pgcontend/config/text_file.hpp"
#include "pgcontend/stats/render.hpp"
#include "support/jemalloc.hpp"

using namespace pgcontend;
using namespace pgcontend::model_runs;

namespace {

// With the work at which one client on epyc-96c reaches `tps` under `words`.
std::string with_work_for(double tps, const std::string& words) {
    const Result alone = run("epyc-96c", words + " single_client_tps=" + std::to_string(tps), 1);
    CHECK(alone.tps() == Approx(tps).epsilon(0.01));
    return words +
           " work_per_transaction=" + std::to_string(alone.settings.work_per_transaction.count()) +
           "ns";
}

const std::string star = "workload=star protocol=prepared design=pg17";
const std::string ideal = "arm:vcpus=4,all_core_slowdown=0";

}

TEST_CASE("The star join collapses on 96 cores, and the prototype lifts it") {
    const std::string held = with_work_for(21610, star);
    const auto points = predict({curve("epyc-96c", held, {8, 16, 32, 64, 224})}).at(0);
    const Prediction& last = *points.back().prediction;
    CHECK(last.peak_clients >= 32);
    CHECK(last.peak_clients <= 64);
    CHECK(last.tps < 0.85 * last.peak_tps);
    CHECK(last.hottest_relations.at(0).name.ends_with("_pkey"));

    const double gain = run("epyc-96c", held + " design=prototype", 224).tps() / last.tps;
    CHECK(gain > 5);
    CHECK(gain < 12);
}

TEST_CASE("The partitioned join needs both its locks and malloc fixed") {
    const std::string held = with_work_for(
        1639, "workload=join partitions=100 scale=10 protocol=prepared design=pg17 "
              "max_connections=1000 max_locks_per_transaction=256 shared_buffers=1GB");
    const auto tps = [&](const std::string& fix) { return run("epyc-96c", held + fix, 224).tps(); };
    const double before = tps("");
    CHECK(tps(" design=prototype") / before < 1.6);
    CHECK(tps(" allocator=pool") / before < 3);
    const double both = tps(" design=prototype allocator=pool") / before;
    CHECK(both > 18);
    CHECK(both < 45);
}

TEST_CASE("The same seed gives the same bytes, and another seed does not") {
    const auto json = [](const std::string& seed) {
        return render_json(run("xeon-16c", star + " placements=3 time=2ms seed=" + seed, 40));
    };
    CHECK(json("1") == json("1"));
    CHECK(run("xeon-16c", star + " time=2ms seed=1", 40).tps() !=
          run("xeon-16c", star + " time=2ms seed=2", 40).tps());
}

TEST_CASE("Backends beyond the hardware threads queue for them") {
    const Result result = run(ideal, "work_per_transaction=10ms time=5s", 12);
    CHECK(result.tps() == Approx(400).epsilon(0.02));
    CHECK(to_seconds(result.all_groups().latency.mean()) == Approx(0.030).epsilon(0.03));
    CHECK(result.prediction->time_shares[static_cast<std::size_t>(Activity::run_queue)] ==
          Approx(2.0 / 3).epsilon(0.02));
}

TEST_CASE("A rate, a pool and a count of transactions work as they do natively") {
    const std::string work = "work_per_transaction=1ms ";
    CHECK(run(ideal, work + "rate=500", 3).tps() == Approx(500).epsilon(0.05));
    CHECK(run(ideal, work + "pool_size=2", 10).tps() == Approx(2000).epsilon(0.02));
    CHECK(run(ideal, work + "transactions=5", 3).all_groups().commits == 15);
}

TEST_CASE("A growing lock table counts as shared memory as far as it has grown") {
    const auto dump = [](const std::string& tables) {
        return run(ideal, "workload=dump lock_table=growing transactions=1 tables=" + tables, 1);
    };
    const Result small = dump("10");
    const Result large = dump("30000");
    CHECK(small.totals.lock_memory.grown == 0);
    CHECK(large.totals.lock_memory.grown > 0);
    CHECK(large.shared_memory_bytes - small.shared_memory_bytes == large.totals.lock_memory.grown);
    CHECK(small.shared_memory_bytes ==
          Approx(run(ideal, "transactions=1", 1).shared_memory_bytes).epsilon(0.1));
}

TEST_CASE("A backend starts with the files of the tenants that it serves, as far as they fit") {
    const auto opens = [](const std::string& words) {
        const Result result = run(
            ideal,
            "workload=count partitions=100 protocol=prepared transactions=3 warmup=0 " + words, 12);
        return quotient(result.totals.kernel.files.opens, result.all_groups().commits);
    };
    CHECK(opens("tenants=12") == 0);
    CHECK(opens("tenants=9 pool_size=1") == 0);
    CHECK(opens("tenants=12 pool_size=1 max_files_per_process=1210") == 0);
    // By a tenant's next turn, the other eleven have pushed its files out.
    CHECK(opens("tenants=12 pool_size=1 max_files_per_process=410 warmup=100ms") == 100);
}

TEST_CASE("Idle connections take no room in the caches") {
    const std::string work = "work_per_transaction=400us max_connections=1100";
    const std::string busy = "table t_{1..500}\ntransaction x\nlock t_{1..500}\n"
                             "allocate executor 4kB count=100\ngroup g\nrun x\n";
    CHECK(run_file("xeon-16c", work, busy + "group idle clients=1000").tps() ==
          Approx(run_file("xeon-16c", work, busy).tps()).epsilon(0.02));
}

TEST_CASE("A workload that changes every page finds the pool dirty from the start") {
    const Result result =
        run_file(ideal, "work_per_transaction=20us warmup=0 transactions=1000",
                 "table a pages=1000000\ntransaction x\nread a pick=random write\ngroup g\nrun x");
    const BufferCounters& buffers = result.totals.kernel.buffers;
    CHECK(buffers.evictions > 900);
    CHECK(buffers.writes >= 0.99 * static_cast<double>(buffers.evictions));
}

TEST_CASE("Locks that are never held together do not overflow, so their OIDs do not matter") {
    const auto placements = [](const std::string& between) {
        return run_file(ideal, "design=pg17 placements=3 transactions=5",
                        "table t_{1..30}\ntransaction x\nlock t_{1..15}\n" + between +
                            "lock t_{16..30}\ngroup g\nrun x")
            .prediction->placements;
    };
    CHECK(placements("") == 3);
    CHECK(placements("commit\n") == 1);
    CHECK(placements("unlock t_{1..15}\n") == 1);
}

TEST_CASE("A result says what the model cannot tell") {
    const Result changed = run("epyc-96c:vcpus=64", "huge_pages=off time=1ms", 1);
    CHECK(changed.prediction->threads == 64);
    CHECK(has_note(changed, "not been validated"));
    CHECK(has_note(changed, "huge_pages"));
    CHECK_FALSE(has_note(run("epyc-96c", "time=1ms", 1), "not been validated"));
}

TEST_CASE("A machine is named, changed, or refused with the cause") {
    for (const std::string& name : machine_names())
        CHECK(load_machine(name).cores() > 0);
    CHECK(load_machine("xeon-36c:sockets=1").threads() == 36);
    CHECK(load_machine("Intel:vcpus=64,sockets=2").cores() == 32);
    CHECK_THROWS_WITH(load_machine("epyc-96"), ContainsSubstring("did you mean \"epyc-96c\""));
    CHECK_THROWS_WITH(load_machine("amd:vcpu=8"), ContainsSubstring("vcpus"));
    CHECK_THROWS_WITH(load_machine("amd:vcpus=2,sockets=2"), ContainsSubstring("too few"));
    CHECK_THROWS_WITH(load_machine("no/such.conf"), ContainsSubstring("no/such.conf"));
}

TEST_CASE("The manual gives the source of every machine parameter") {
    std::string page;
    for (const Line& line : read_lines(PGCONTEND_SOURCE_DIR "/docs/model.md"))
        page += line.text;
    for (const NamedValue& parameter : describe(Machine{}))
        CHECK_THAT(page, ContainsSubstring('`' + parameter.key + '`'));
}

TEST_CASE("Two partition locks at once cost throughput only with far more clients than threads") {
    const std::string select = "design=pg15 scale=100 single_client_tps=27287 buffer_replacement=";
    const auto points = predict({curve("xeon-36c", select + "two_locks", {27, 83, 397}),
                                 curve("xeon-36c", select + "evict_lock", {27, 83, 397})});
    const auto gain = [&](std::size_t point) {
        return points[1][point].tps() / points[0][point].tps();
    };
    CHECK(points[0][2].tps() < 0.85 * points[0][1].tps());
    CHECK(gain(0) < 1.05);
    CHECK(gain(2) > 1.2);
    CHECK(gain(2) < 1.7);
}

TEST_CASE("Under jemalloc, a transaction that fits what it keeps takes no faults") {
    if (!can_preload_jemalloc()) return;
    const Result result =
        run("i5-4c", "workload=count partitions=10 allocator=jemalloc time=1ms", 1);
    CHECK(result.totals.kernel.page_faults == 0);
}
