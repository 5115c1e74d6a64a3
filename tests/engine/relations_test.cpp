// What must hold between modelled runs, whatever the workload. A jump is a fault of the model's.
#include "model_runs.hpp"
#include "pgcontend/config/text_file.hpp"
#include "pgcontend/platform/random.hpp"

#include <fmt/core.h>

#include <numeric>

using namespace pgcontend;
using namespace pgcontend::model_runs;

namespace {

// docs/model.md promises this between two runs that should agree.
constexpr double tolerance = 0.06;

// Clients that run flat out, on anything from one table to a lock manager in collapse.
struct Drawn {
    explicit Drawn(std::uint64_t seed) : random(seed) {}

    Result run(const std::string& words = "") const {
        return run_file(machine, fmt::format("design={} shared_buffers=8MB {}", design, words),
                        fmt::format("table t_{{1..{0}}} stride=3 pages={1}\ntransaction x\n"
                                    "lock t_{{1..{0}}}\ncompute time={2}us\nread t_1 pick=random\n"
                                    "sleep {3}us\ngroup g clients={4}\nrun x",
                                    tables, pages, compute_us, sleep_us, clients));
    }

    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[random.below(static_cast<std::uint32_t>(choices.size()))];
    }

    Random random;
    std::string machine = one_of({"i5-4c", "xeon-16c", "epyc-96c"});
    std::string design = one_of({"pg17", "pg18"});
    int tables = one_of({1, 10, 30, 80});
    int pages = one_of({10, 5000});
    int compute_us = one_of({30, 200, 2000});
    int sleep_us = one_of({0, 0, 500});
    int clients = one_of({3, 40, 130});
};

double share_of_time_accounted_for(const Result& result) {
    const auto& awake = result.prediction->time_shares;
    double share = std::reduce(awake.begin(), awake.end());
    for (const WaitCount& wait : result.totals.kernel.waits)
        share += result.share(wait);
    return share;
}

std::string orders(const std::string& groups) {
    std::string text;
    for (const Line& line : read_lines(PGCONTEND_SOURCE_DIR "/conf/orders.workload"))
        if (!line.text.starts_with("format")) text += line.text + '\n';
    return text.substr(0, text.rfind("\ngroup ") + 1) + groups;
}

}

TEST_CASE("Runs of a random workload agree with each other and with arithmetic") {
    const int seed = GENERATE(range(1, 13));
    const Drawn drawn(static_cast<std::uint64_t>(seed));
    CAPTURE(seed, drawn.machine, drawn.design, drawn.tables, drawn.pages, drawn.compute_us,
            drawn.sleep_us, drawn.clients);
    const Result result = drawn.run();
    const double tps = result.tps();

    // The ceiling, Little's law, and time that adds up.
    CHECK(tps * drawn.compute_us * 1e-6 <= result.prediction->threads);
    CHECK(tps * to_seconds(result.all_groups().latency.mean()) ==
          Approx(drawn.clients).epsilon(tolerance));
    CHECK(share_of_time_accounted_for(result) == Approx(1).margin(0.01));

    // Continuity, and a default run against a long one.
    CHECK(drawn.run("work_per_transaction=100ns seed=2").tps() == Approx(tps).epsilon(tolerance));
    const auto long_time = 4 * result.totals.measured.count();
    CHECK(drawn.run(fmt::format("time={0}ns warmup={0}ns", long_time)).tps() ==
          Approx(tps).epsilon(tolerance));

    // Monotonicity: a transaction that takes four times as long is not run more often.
    Drawn slower = drawn;
    slower.compute_us *= 4;
    CHECK(slower.run().tps() < tps * (1 + tolerance));
}

TEST_CASE("A queue at a lock partition has one answer, however the run begins") {
    const auto tps = [](const std::string& words, const std::string& groups) {
        return run_file("intel:vcpus=64", "design=pg17 " + words, orders(groups)).tps();
    };
    const std::string all = "group a clients=200\nrun lookup";
    const auto same = Approx(tps("time=300ms", all)).epsilon(tolerance);
    CHECK(tps("", all) == same);
    CHECK(tps("seed=7", all) == same);
    CHECK(tps("warmup=0", all) == same);
    CHECK(tps("warmup=30ms time=30ms", all) == same);
    CHECK(tps("", "group a clients=199\nrun lookup") == same);
    CHECK(tps("", "group a clients=201\nrun lookup") == same);
    CHECK(tps("", "group a clients=100\nrun lookup\ngroup b clients=100\nrun lookup") == same);
    CHECK(tps("", "group a clients=200 rate=100000\nrun lookup") == same);
    CHECK(tps("", "group a clients=200 rate=130000\nrun lookup") == same);
    CHECK(tps("", "group a clients=200 rate=45000\nrun lookup") ==
          Approx(45000).epsilon(tolerance));
}

TEST_CASE("With many backends to a thread, no run ends before a holder has been preempted") {
    const std::string words =
        "design=pg15 scale=100 single_client_tps=27287 buffer_replacement=two_locks seed=";
    const double long_run = run("xeon-36c", words + "9 warmup=50ms time=400ms", 397).tps();
    for (const char* seed : {"1", "2", "3"})
        CHECK(run("xeon-36c", words + seed, 397).tps() == Approx(long_run).epsilon(0.1));
}

TEST_CASE("A little work beside timed steps changes little, and none leaves the caches crowded") {
    const auto tps = [](const std::string& machine, const std::string& work) {
        return run_file(machine,
                        "transactions=1 warmup=0 max_locks_per_transaction=4096 "
                        "work_per_transaction=" +
                            work,
                        "table t_{1..3000}\ntransaction q\nlock t_{1..3000}\ncompute time=20ms\n"
                        "group g clients=32\nrun q")
            .tps();
    };
    const double none = tps("xeon-16c", "0");
    CHECK(tps("xeon-16c", "1us") == Approx(none).epsilon(0.01));
    CHECK(tps("xeon-16c", "100us") == Approx(none).epsilon(0.01));
    CHECK(tps("xeon-16c:memory_ns=0", "0") > 1.01 * none);
}

TEST_CASE("The average transaction is the average by rate") {
    const Result result = run_file("xeon-16c", "work_per_transaction=1ms",
                                   "transaction small\ncompute weight=1\ntransaction big\n"
                                   "compute weight=100\ngroup busy clients=2 rate=200\nrun small\n"
                                   "group rare clients=20 rate=0.1\nrun big");
    const double busy_backends = result.backends * share_of_time_accounted_for(result);
    CHECK(busy_backends / result.tps() == Approx(0.001).epsilon(tolerance));
}

TEST_CASE("Rare deadlocks are waited for, and the error says how rough they leave the rate") {
    const std::string text = "transaction x\nlock advisory 1..300\ncompute time=100us\ndraw_key\n"
                             "lock advisory 1..300\ncompute time=100us\ngroup g clients=8\nrun x";
    const Result result = run_file("xeon-16c", "seed=3", text);
    const Result long_run = run_file("xeon-16c", "seed=4 time=100s", text);
    const double error =
        std::hypot(*result.prediction->standard_error, *long_run.prediction->standard_error);
    CHECK(error < 0.15);
    CHECK(result.tps() == Approx(long_run.tps()).epsilon(2 * error));
}

TEST_CASE("Session locks that are never released end in out of shared memory") {
    const Result result = run_file("xeon-16c", "",
                                   "transaction q\nlock advisory 1..1000000000 scope=session\n"
                                   "compute time=100us\ngroup a clients=4\nrun q");
    CHECK(result.all_groups().failures[static_cast<std::size_t>(Failure::out_of_shared_memory)] >
          0);
    CHECK(result.tps() < 100);
}

TEST_CASE("Under eviction a default run agrees with a long one, and its time adds up") {
    const std::string words = "scale=100 keys=3 protocol=prepared work_per_transaction=20us";
    const Result result = run("epyc-96c", words, 192);
    CHECK(share_of_time_accounted_for(result) == Approx(1).margin(0.01));
    CHECK(result.tps() ==
          Approx(run("epyc-96c", words + " warmup=40ms time=80ms", 192).tps()).epsilon(tolerance));
}

TEST_CASE("A run shorter than a transaction stays under the machine's ceiling") {
    const double tps = run("i5-4c", "work_per_transaction=20ms time=1s", 1000).tps();
    CHECK(tps <= 200);
    CHECK(tps > 170);
}

TEST_CASE("An even number of placements has the same middle as an odd one") {
    const std::string star =
        "workload=star protocol=prepared design=pg17 work_per_transaction=40us";
    const Result two = run("epyc-96c", star + " placements=2", 96);
    CHECK(two.tps() == run("epyc-96c", star + " placements=3", 96).tps());
    CHECK(two.prediction->tps_range[1] > 1.5 * two.tps());
}

TEST_CASE(
    "Placements move the schema and not the catalogs, and find overflow that a shift causes") {
    // With the catalog in the same group of four as the 16 tables, one lock overflows.
    const Result result =
        run_file("epyc-96c", "placements=9 time=2ms",
                 "table pg_class oid=1259\ntable t_{1..16} oid=16384 stride=4\ntransaction x\n"
                 "lock t_{1..16}\nlock pg_class\ncompute time=5us\ngroup g clients=64\nrun x");
    CHECK(result.prediction->placements == 9);
    CHECK(result.prediction->tps_range[0] < 0.7 * result.tps());

    const Result crowded = run("epyc-96c",
                               "workload=star protocol=prepared fastpath=shared tenants=2 "
                               "fastpath_shared_groups=16 placements=3 time=2ms",
                               64);
    CHECK(crowded.prediction->placements == 3);
    CHECK_FALSE(crowded.prediction->hottest_relations.empty());
}

TEST_CASE("The pool starts with the pages of those who run most often, however many clients idle") {
    const Result result =
        run_file("xeon-16c", "shared_buffers=256MB",
                 "table hot pages=30000\ntable cold pages=10000000\n"
                 "transaction fast\nread hot pick=random\ncompute time=10us\n"
                 "transaction slow\nread cold pick=random write\n"
                 "group a clients=4\nrun fast\ngroup b clients=60 rate=60\nrun slow");
    CHECK(result.hit_ratio() > 0.99);
}
