#include "model_runs.hpp"
#include "pgcontend/stats/profile.hpp"

using namespace pgcontend;
using namespace pgcontend::model_runs;

namespace {

const std::string evicting =
    "workload=select scale=100 keys=3 protocol=prepared work_per_transaction=5us ";
const std::string star_on_17 =
    "workload=star protocol=prepared design=pg17 work_per_transaction=40us ";

std::vector<ProfiledLine> lines_of(const std::string& words, int clients) {
    return run("epyc-96c", words + " profile=on", clients).prediction->lines;
}

double share_of(const std::vector<ProfiledLine>& lines, std::string_view what) {
    double share = 0;
    for (const ProfiledLine& line : lines)
        share += line.what.starts_with(what) ? line.share : 0;
    return share;
}

}

TEST_CASE("A nested loop's dearest line is a hot page's descriptor") {
    const ProfiledLine first =
        lines_of("workload=nested loops=100 nesting=3 protocol=prepared", 96).at(0);
    CHECK_THAT(first.what, ContainsSubstring("the descriptor of the root page of"));
    CHECK(first.false_sharing.empty());
    CHECK(first.retries > 0);
}

TEST_CASE("The star join on 17 blames a lock partition, and its shares add up to the run's") {
    const Result result = run("epyc-96c", star_on_17 + "profile=on", 96);
    const std::vector<ProfiledLine>& lines = result.prediction->lines;
    CHECK_THAT(lines.at(0).what, ContainsSubstring("lock partition"));
    CHECK(share_of(lines, "") ==
          Approx(result.prediction->time_shares[static_cast<std::size_t>(Activity::cache_lines)]));

    constexpr WaitEvent event = "LWLock:LockManager"_wait;
    WaitCount waits;
    for (const LWLockSite& site : result.totals.lwlock_sites)
        if (site.event == event) waits += site.waits;
    CHECK(result.share(waits) ==
          Approx(result.share(result.totals.kernel.waits[static_cast<std::size_t>(event)]))
              .epsilon(0.02));
    CHECK_THAT(render_folded(result),
               ContainsSubstring("96 clients;waiting;LWLock:LockManager;main_path.cpp:"));
    CHECK_THAT(render_timeline({&result, 1}), ContainsSubstring("\"name\":\"LWLock:LockManager\""));
}

TEST_CASE("A profile does not change the run") {
    CHECK(run("epyc-96c", star_on_17 + "profile=on", 40).tps() ==
          run("epyc-96c", star_on_17, 40).tps());
}

TEST_CASE("Heavy eviction shows the clock hand, until it is taken in batches") {
    const std::vector<ProfiledLine> lines = lines_of(evicting, 96);
    CHECK(lines.at(0).what == "the clock hand");
    CHECK(share_of(lines_of(evicting + "clock_sweep=batched", 96), "the clock hand") <
          lines.at(0).share / 10);
}

TEST_CASE("False sharing is called that, even in a structure that says nothing of itself") {
    const std::vector<ProfiledLine> lines = lines_of(evicting + "clock_sweep=unpadded", 32);
    const auto hands = std::ranges::find_if(lines, [](const ProfiledLine& line) {
        return line.what.starts_with("UnpaddedHands::Hand");
    });
    REQUIRE(hands != lines.end());
    CHECK_THAT(hands->what,
               ContainsSubstring("false sharing: offset 0 with offset 0, of a neighbour"));
}

TEST_CASE(
    "An atomic add spares a hot LWLock its retries, and PostgreSQL 19 a hot page its transfers") {
    const auto nested = [](const std::string& design) {
        return run("epyc-96c", "workload=nested loops=100 nesting=3 protocol=prepared " + design,
                   96);
    };
    const Result postgres = nested("");
    CHECK(nested("lwlock=atomic_add").prediction->retries < 0.8 * postgres.prediction->retries);
    CHECK(nested("buffer_state=pg19").tps() > postgres.tps());
}
