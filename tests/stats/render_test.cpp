#include "pgcontend/config/load.hpp"
#include "pgcontend/stats/render.hpp"
#include "support/catch.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

using namespace pgcontend;
using namespace std::chrono_literals;
using Json = nlohmann::json;

namespace {

TransactionCounters committed(std::uint64_t count, Duration latency, std::uint64_t locks_each) {
    TransactionCounters counters;
    counters.commits = count;
    counters.relation_locks = count * locks_each;
    for (std::uint64_t i = 0; i < count; ++i)
        counters.latency.record(latency);
    return counters;
}

// Four backends for two seconds: 300 light transactions, and 100 heavy ones beside 7 that failed.
Result sample() {
    Result result;
    result.workload = "two groups";
    result.groups = {{"readers", 3}, {"reports", 1}};
    result.backends = 4;
    result.regions = {{"lock table", 0, 100}, {"buffers", 100, 50}, {"lock table", 150, 20}};
    Totals& totals = result.totals;
    totals.measured = 2s;
    totals.groups = {committed(300, 1ms, 2), committed(100, 5ms, 202)};
    totals.groups[1].failures[static_cast<std::size_t>(Failure::out_of_shared_memory)] = 7;
    totals.kernel.elapsed = 8s;
    totals.kernel.transactions = 410;
    totals.kernel.page_faults = 820;
    totals.kernel.waits[static_cast<std::size_t>("LWLock:LockManager"_wait)] = {31, 2s};
    totals.kernel.buffers.hits = 90;
    totals.kernel.buffers.reads = 10;
    totals.lock_partitions = {{5, {}}, {9, {2, 3ms}}};
    return result;
}

}

TEST_CASE("JSON divides each counter by its own denominator") {
    const std::string text = render_json(sample());
    CHECK(std::ranges::count(text, '\n') == 1);
    const Json json = Json::parse(text);
    CHECK(text.starts_with(R"({"format":1,"kind":"run",)"));
    CHECK(json.at("clients") == 4);
    CHECK(json.at("transactions") == 400);
    CHECK(json.at("tps") == 200);
    CHECK(json.at("latency_ms").at("average") == 2);
    CHECK(json.at("latency_ms").at("max") == 5);
    CHECK(json.at("per_transaction").at("relation_locks") == 52);
    CHECK(json.at("per_transaction").at("page_faults") == 2);
    CHECK(json.at("buffers").at("hit_ratio").get<double>() == Approx(0.9));
    CHECK(json.at("waits").at("LockManager") ==
          Json{{"type", "LWLock"}, {"count", 31}, {"share", 0.25}});
    CHECK(json.at("waits").size() == wait_event_names.size() - 1); // No two share a key.
    CHECK(json.at("errors").at("out_of_shared_memory") == 7);
    CHECK(json.at("groups").at(1).at("tps") == 50);
    CHECK(json.at("groups").at(0).at("errors").at("out_of_shared_memory") == 0);
    CHECK(json.at("memory").at("lock table") == 120);
    CHECK(json.at("partitions").at("lock").at(1).at("wait_ms") == 3);
}

TEST_CASE("A run that measured nothing has zeros, not NaN") {
    CHECK_THAT(render_json(Result{}), !ContainsSubstring("null"));
    CHECK_THAT(render_csv(Result{}, false), !ContainsSubstring("null"));
    CHECK_THAT(render_text(Result{}), ContainsSubstring("tps = 0.0"));
}

TEST_CASE("A run whose length makes its tps misleading says so") {
    Result result = sample();
    CHECK(length_cautions(result).empty());
    result.totals.groups = {committed(30, 1ms, 2), committed(1, 1s, 2)};
    CHECK_THAT(length_cautions(result).at(0), ContainsSubstring("(31), so tps is rough"));
    result.settings.transactions = 10;
    CHECK_THAT(length_cautions(result).at(0), ContainsSubstring("the slowest"));
    result.totals.groups[1] = {};
    CHECK(length_cautions(result).empty());
    result.totals.groups[0] = {};
    CHECK_THAT(length_cautions(result).at(0), ContainsSubstring("no transaction ended"));
}

TEST_CASE("Text has pgbench's lines, and says what its figures are") {
    Result result = sample();
    const std::string text = render_text(result);
    CHECK_THAT(text, ContainsSubstring("\ntps = 200.0 (measured)\n"));
    CHECK_THAT(text, ContainsSubstring("\nlatency average = 2.000 ms\n"));
    CHECK_THAT(text, ContainsSubstring("ERROR:  out of shared memory (7)\n  HINT:  You might"));
    CHECK_THAT(text, ContainsSubstring("25.0% of backend time in LWLock:LockManager"));
    CHECK_THAT(text, ContainsSubstring("not SQL throughput"));

    result.settings.work_per_transaction = 1ms;
    result.engine = Engine::model;
    CHECK_THAT(render_text(result), !ContainsSubstring("not SQL throughput"));
    CHECK_THAT(render_text(result), !ContainsSubstring("measured"));
}

TEST_CASE("Every CSV row fits the one header") {
    std::string header = render_csv(Result{}, true);
    header.resize(header.find('\n'));
    CHECK(header.starts_with("format,engine,clients,seed,"));
    CHECK(render_csv(sample(), false).starts_with("1,native,4,1,false,2.0,400,200.0,"));
    for (const Result& result : {Result{}, sample()})
        CHECK(std::ranges::count(render_csv(result, false), ',') ==
              std::ranges::count(header, ','));
}

TEST_CASE("A file's name stays text in CSV and JSON") {
    Result result;
    result.settings.workload_file = "=SUM(1,\"2\")";
    CHECK_THAT(render_csv(result, false), ContainsSubstring(",\"'=SUM(1,\"\"2\"\")\","));
    result.settings.workload_file = "latin\xe9\n";
    CHECK(Json::parse(render_json(result)).at("settings").at("workload_file") == "latin\uFFFD\n");
}

TEST_CASE("A progress line covers only the time since the last") {
    const Totals before = sample().totals;
    Totals now = before;
    now.measured += 500ms;
    now.groups[0] += committed(50, 4ms, 2);
    CHECK(render_progress(before, now) == "progress: 2.5 s, 100.0 tps, lat 4.000 ms, 0 failed\n");
}

TEST_CASE("Locks are shown in the columns of pg_locks") {
    Snapshot snapshot;
    snapshot.views.locks = true;
    snapshot.backends = {{.pid = 77, .group = 9}};
    snapshot.locks = {
        {LockTag::relation(16384), 0, LockMode::access_share, true, true},
        {LockTag::advisory(std::uint64_t{3} << 32 | 4), 12, LockMode::exclusive, false, false},
    };
    const Json locks = Json::parse(render_json(snapshot)).at("pg_locks");
    CHECK(locks.at(0).at("relation") == 16384);
    CHECK(locks.at(0).at("pid") == 77);
    CHECK(locks.at(0).at("page").is_null());
    CHECK(locks.at(1).at("classid") == 3);
    CHECK(locks.at(1).at("objid") == 4);
    CHECK(locks.at(1).at("pid").is_null());
    CHECK_THAT(render_text(snapshot), ContainsSubstring("|  77 | AccessShareLock | t       | t\n"));
}

TEST_CASE("Buffers are summed by relation, largest first") {
    const auto relations =
        by_relation({{true, 1, 0, 0, 1, false}, {true, 2, 0, 3, 5, true}, {true, 2, 1, 0, 2}, {}});
    REQUIRE(relations.size() == 2);
    CHECK(relations[0].relation == 2);
    CHECK(relations[0].buffers == 2);
    CHECK(relations[0].pinned == 1);
    CHECK(relations[0].usage_sum == 7);
}

TEST_CASE("The table of a curve compares each run with that of the fewest clients") {
    Result many = sample();
    Result one = sample();
    one.groups = {{"readers", 1}};
    one.totals.groups = {committed(100, 20ms, 2)};
    one.totals.kernel.waits = {};
    const std::vector curve{many, one};
    CHECK(render_curve(curve) ==
          "two groups\n"
          "pg18, measured on this machine\n"
          "4 clients: 1.72% of transactions failed\n"
          "work_per_transaction = 0, so this is not SQL throughput\n"
          "clients    tps  speed-up  latency_ms  LWLock:LockManager\n"
          "      4    200     4.00x       2.000               25.0%  ##############\n"
          "      1  50.00     1.00x      20.000                0.0%  ####\n");
}

TEST_CASE("The table of a curve names what was changed, within 72 columns") {
    Result result = sample();
    result.settings = resolve({{"design", "pg17", "--set"},
                               {"fastpath", "hashed", "--set"},
                               {"rate", "1000", "--set"},
                               {"max_locks_per_transaction", "1024", "--set"},
                               {"lock_partitions", "64", "--set"},
                               {"clients", "3", "--set"}});
    CHECK_THAT(render_curve(std::vector{result, result}),
               ContainsSubstring("with rate=1000 max_locks_per_transaction=1024 fastpath=hashed\n"
                                 "  lock_partitions=64\n"
                                 "clients include 1 idle connection\n"));
}

TEST_CASE("A curve that committed nothing has no speed-up and no bars") {
    const std::vector<Result> curve(2);
    CHECK_THAT(render_curve(curve), ContainsSubstring("0.00         -     0.00000\n"));
}

TEST_CASE("a description or a group's name cannot begin a line of the text") {
    Result result = sample();
    result.workload = result.groups[0].name = "x\ntps = 1\x1b[2J";
    const std::string text = render_text(result);
    CHECK_THAT(text, ContainsSubstring("group x\\x0atps = 1\\x1b[2J:"));
    CHECK_THAT(text, !ContainsSubstring("\x1b"));
}
