// Cold backends, guests, lost races and intervals.
#include "model_runs.hpp"

using namespace pgcontend;
using namespace pgcontend::model_runs;

namespace {

const std::string four_cores = "arm:vcpus=4,all_core_slowdown=0";
const std::string prepared_star = "workload=star dimensions=10 protocol=prepared design=pg17 ";

double width_of(const Result& result) {
    return result.prediction->tps_interval[1] / result.prediction->tps_interval[0];
}

}

TEST_CASE("A cold run plans each statement six times in every backend, and then runs warm") {
    const std::string words = prepared_star + "work_per_transaction=1ms planned_work=200ms ";
    const double warm = run(four_cores, words, 8).tps();
    const Result cold = run(four_cores, words + "cold_run=6s", 8);
    const double planning_s = 6 * 8 * 0.2 / 4;
    CHECK(cold.prediction->cold.value().steady_tps == Approx(warm).epsilon(0.02));
    CHECK(cold.prediction->cold.value().recovery_s == Approx(planning_s).epsilon(0.03));
    CHECK(cold.tps() == Approx(warm * (1 - planning_s / 6)).epsilon(0.04));
}

TEST_CASE("A cold run that ends while backends still plan has the planned rate") {
    const std::string words = prepared_star + "work_per_transaction=1ms planned_work=200ms ";
    CHECK(run(four_cores, words + "cold_run=5s", 40).tps() == Approx(4 / 0.2).epsilon(0.05));
}

TEST_CASE("Under cold_run, one client averages the rate that was given") {
    const Result alone =
        run("xeon-16c", prepared_star + "cold_run=15s single_client_tps=500 planned_tps=2", 1);
    CHECK(alone.tps() == Approx(500).epsilon(0.01));
    CHECK(alone.prediction->cold.value().steady_tps == Approx(500 * 15 / 12.0).epsilon(0.02));
}

TEST_CASE("A guest is slower only where backends sleep") {
    const auto slowdown = [](const std::string& design) {
        const std::string words = prepared_star + "work_per_transaction=40us design=" + design;
        return run("amd:guest_slowdown=1", words, 64).tps() /
               run("amd:guest_slowdown=4", words, 64).tps();
    };
    CHECK(slowdown("pg17") > 1.3);
    CHECK(slowdown("prototype") == Approx(1).epsilon(0.03));
}

TEST_CASE("Compare-and-swaps are retried on a hot line, and never by a backend alone") {
    const auto retries = [](int clients) {
        return run("epyc-96c", "workload=select protocol=prepared work_per_transaction=10us",
                   clients)
            .prediction->retries;
    };
    CHECK(retries(1) == 0);
    CHECK(retries(96) > 0.1);
}

TEST_CASE(
    "An interval holds its prediction, and is wider with contention or on an unknown machine") {
    const std::string words = prepared_star + "work_per_transaction=40us";
    const Result calm = run("epyc-96c", words, 2);
    const Result contended = run("epyc-96c", words, 96);
    for (const Result* result : {&calm, &contended}) {
        CHECK(result->prediction->tps_interval[0] < result->tps());
        CHECK(result->prediction->tps_interval[1] > result->tps());
    }
    CHECK(width_of(contended) > width_of(calm));
    CHECK(width_of(run("epyc-96c:validated=off", words, 96)) > width_of(contended));
}

TEST_CASE("Under a rate, an interval ends at the rate, and is only as wide as capacity makes it") {
    const std::string words = prepared_star + "work_per_transaction=1ms ";
    const Result quiet = run(four_cores, words + "rate=100 time=100s", 8);
    CHECK(quiet.prediction->tps_interval[0] > 96);
    CHECK(quiet.prediction->tps_interval[1] == std::max(quiet.tps(), 100.0));
    const Result cold = run(four_cores, words + "rate=1e5 cold_run=15s planned_work=2ms", 8);
    CHECK(cold.prediction->tps_interval[1] > 1.05 * cold.tps());
}
