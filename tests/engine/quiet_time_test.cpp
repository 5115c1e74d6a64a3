// Rare jobs beside busy clients.
#include "model_runs.hpp"

using namespace pgcontend;
using namespace pgcontend::model_runs;

namespace {

const std::string eight_cores = "arm:vcpus=8,all_core_slowdown=0";

// Four clients, which a job stops for 100 ms at a time.
std::string with_a_job(const std::string& schedule) {
    return "transaction query\nlock advisory 1 mode=Share\ncompute time=100us\n"
           "transaction job\nlock advisory 1 mode=Exclusive\nsleep 100ms\n"
           "group busy clients=4\nrun query\ngroup jobs clients=1 " +
           schedule + "\nrun job";
}

double lock_waits(const Result& result) {
    return result.share(result.totals.kernel.waits[static_cast<std::size_t>("Lock:advisory"_wait)]);
}

}

TEST_CASE("A run that skips the time between rare jobs agrees with one that does not") {
    const std::string text = with_a_job("think=900ms");
    const Result skipping = run_file(eight_cores, "", text);
    const Result whole = run_file(eight_cores, "time=20s", text);
    CHECK(skipping.notes == whole.notes);
    CHECK(skipping.tps() == Approx(whole.tps()).epsilon(0.02));
    CHECK(lock_waits(skipping) == Approx(lock_waits(whole)).epsilon(0.1));
    for (std::size_t group = 0; group < 2; ++group) {
        CHECK(skipping.tps(skipping.totals.groups[group]) ==
              Approx(whole.tps(whole.totals.groups[group])).epsilon(0.1));
    }
    for (std::size_t activity = 0; activity < activity_names.size(); ++activity)
        CHECK(skipping.prediction->time_shares[activity] ==
              Approx(whole.prediction->time_shares[activity]).margin(0.02));
}

TEST_CASE("A job every minute takes no more simulating than one every five seconds") {
    const Result often = run_file(eight_cores, "", with_a_job("think=5s"));
    const Result seldom = run_file(eight_cores, "", with_a_job("think=60s"));
    CHECK(seldom.totals.groups[1].commits >= 10);
    CHECK(to_seconds(seldom.totals.measured) > 9 * 60);
    CHECK(seldom.prediction->accesses < 2 * often.prediction->accesses);
    CHECK(lock_waits(seldom) == Approx(0.8 * 0.1 / 60).epsilon(0.15));
}

TEST_CASE("A job too rare for the longest run is reported as unseen") {
    const Result result = run_file(eight_cores, "", with_a_job("think=20h"));
    CHECK(to_seconds(result.totals.measured) == Approx(3600).epsilon(0.01));
    CHECK(has_note(result, "rarest transaction"));
}

TEST_CASE("A transaction that began before the first stall, and lasts the whole run, is counted") {
    const Result result =
        run_file(eight_cores, "time=2s",
                 "table t_{1..80}\ntransaction query\nlock t_{1..80}\nsleep 2ms\n"
                 "transaction job\nlock advisory 1 mode=Exclusive\nsleep 1min\n"
                 "group busy clients=30\nrun query\ngroup jobs clients=3\nrun job");
    CHECK(lock_waits(result) == Approx(2.0 / 33).epsilon(0.1));
}
