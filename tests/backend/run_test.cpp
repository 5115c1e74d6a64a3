// Whole runs in virtual time, where queueing theory says what the answer must be.

#include "support/virtual_run.hpp"

using namespace pgcontend;
using namespace std::chrono_literals;

namespace {

Workload sleepers(std::vector<ClientGroup> groups) {
    return {"sleepers", {}, {{"nap", {step::Sleep{10ms}}}}, std::move(groups), {}};
}

ClientGroup napping(std::uint32_t clients) {
    ClientGroup group;
    group.clients = clients;
    group.mix = {{0, 1}};
    return group;
}

double tps(const Totals& totals, std::size_t group = 0) {
    return static_cast<double>(totals.groups.at(group).commits) / to_seconds(totals.measured);
}

double sleep_share(const Totals& totals) {
    return to_seconds(totals.kernel.waits[static_cast<std::size_t>("Timeout:PgSleep"_wait)].time) /
           to_seconds(totals.kernel.elapsed);
}

double mean_ms(const Totals& totals) {
    return to_seconds(totals.groups.at(0).latency.mean()) * 1000;
}

}

TEST_CASE("A transaction takes work_per_transaction, and warm-up is not counted") {
    const Totals totals = run_in_virtual_time({"work_per_transaction=1ms", "time=1s", "clients=2"});
    CHECK(totals.measured == 1s);
    CHECK(tps(totals) == Approx(2000).epsilon(0.005));
    CHECK(totals.kernel.transactions == Approx(2000).epsilon(0.005));
    CHECK(static_cast<double>(totals.kernel.buffers.hits) / totals.kernel.transactions ==
          Approx(3).epsilon(0.005));
    CHECK(totals.kernel.buffers.reads == 0);
}

TEST_CASE("Each client runs exactly the number of transactions asked for") {
    const std::string pool = GENERATE("pool_size=0", "pool_size=2");
    ClientGroup idle;
    idle.clients = 3;
    const Totals totals =
        run_in_virtual_time(settings_from({"transactions=7", pool}), sleepers({napping(4), idle}));
    CHECK(totals.groups[0].commits == 28);
    CHECK(totals.groups[1].commits == 0);
    CHECK(tps(totals) == Approx(pool == "pool_size=0" ? 400 : 200).epsilon(0.01));
}

TEST_CASE("A counted run's time includes the pause before its first transaction") {
    ClientGroup thinker = napping(1);
    thinker.think_time = 990ms;
    const Totals totals =
        run_in_virtual_time(settings_from({"transactions=1", "warmup=0"}), sleepers({thinker}));
    const Instant due = Client::numbered(0, sleepers({thinker}), {}, Settings().seed).due;
    CHECK(to_seconds(totals.measured) ==
          Approx(to_seconds(due.time_since_epoch() + 10ms)).epsilon(0.01));
}

TEST_CASE("A counted run's wait shares leave out the transaction that outlasts warm-up") {
    const Totals totals = run_in_virtual_time(settings_from({"transactions=1", "warmup=1ms"}),
                                              sleepers({napping(1)}));
    CHECK(sleep_share(totals) == Approx(1).epsilon(0.01));
}

TEST_CASE("Idle connections are part of all backends' time, during the run as after it") {
    ClientGroup idle;
    idle.clients = 3;
    Totals live;
    const Totals totals =
        run_in_virtual_time(settings_from({"time=2s"}), sleepers({napping(1), idle}), &live);
    CHECK(sleep_share(totals) == Approx(0.25).epsilon(0.02));
    CHECK(sleep_share(live) == Approx(0.25).epsilon(0.02));
}

TEST_CASE("Behind a pooler, latency includes the queue") {
    const Totals totals =
        run_in_virtual_time(settings_from({"time=2s", "pool_size=2"}), sleepers({napping(10)}));
    CHECK(tps(totals) == Approx(200).epsilon(0.01));
    CHECK(mean_ms(totals) == Approx(50).epsilon(0.01));
}

TEST_CASE("A pooler with backends to spare delays nobody") {
    ClientGroup thinkers = napping(6);
    thinkers.think_time = 90ms;
    ClientGroup rare = napping(2);
    rare.think_time = 3s;
    const Totals totals =
        run_in_virtual_time(settings_from({"time=10s", "pool_size=8"}), sleepers({thinkers, rare}));
    CHECK(tps(totals) == Approx(60).epsilon(0.01));
    CHECK(totals.groups[0].latency.max() < 10010us);
}

TEST_CASE("At a fixed rate, latency is that of an M/D/1 queue") {
    ClientGroup group = napping(1);
    group.rate = 50;
    const Totals totals = run_in_virtual_time(settings_from({"time=200s"}), sleepers({group}));
    CHECK(tps(totals) == Approx(50).epsilon(0.03));
    CHECK(mean_ms(totals) == Approx(15).epsilon(0.05));
}

TEST_CASE("A group starts at its time") {
    ClientGroup late = napping(1);
    late.start = 750ms;
    const Totals totals = run_in_virtual_time(settings_from({"time=1s"}), sleepers({late}));
    CHECK(tps(totals) == Approx(25).margin(1));
}

TEST_CASE("A full lock table aborts the transaction, and the run goes on") {
    const Totals totals =
        run_in_virtual_time({"workload=dump", "tables=5000", "max_locks_per_transaction=10",
                             "transactions=3", "warmup=0"});
    CHECK(totals.groups[0].commits == 0);
    CHECK(totals.groups[0].failures[static_cast<std::size_t>(Failure::out_of_shared_memory)] == 3);
}

TEST_CASE("Percentiles are within a bucket's width of the truth") {
    Random random(1);
    std::vector<Duration> times;
    std::array<Histogram, 2> halves;
    for (std::size_t index = 0; index < 10'000; ++index) {
        times.emplace_back(static_cast<Duration::rep>(std::exp(random.fraction() * 25)));
        halves.at(index % 2).record(times.back());
    }
    halves[0] += halves[1];
    std::ranges::sort(times);
    for (const double fraction : {0.25, 0.5, 0.9, 0.99})
        CHECK(to_seconds(halves[0].percentile(fraction)) ==
              Approx(to_seconds(times[static_cast<std::size_t>(fraction * 10'000)]))
                  .epsilon(1.0 / 16));
    CHECK(halves[0].percentile(1) == times.back());
    CHECK(Histogram().percentile(0.5) == 0s);
}
