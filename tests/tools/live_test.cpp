// What happens to a run, and is seen of it, while it is going.
#include "programs.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>

using namespace pgcontend;

namespace {

// With no fast path and one partition, a backend spends much of its time inside one latch.
const std::string contended =
    "--set workload=join --set partitions=100 --set fastpath=none --set lock_partitions=1";

// A run of three clients that has begun to commit.
struct LiveRun {
    explicit LiveRun(const std::string& options = "-T 600")
        : process(pgcontend_path, split("run --json -c 3 --set warmup=0 --name " + segment.name +
                                        " " + contended + " " + options)) {
        Json seen;
        REQUIRE(eventually([&] {
            const Outcome stat = run_stat(segment.name + " --json");
            return stat.status == 0 && (seen = Json::parse(stat.out)).at("transactions") > 0;
        }));
        for (const Json& backend : seen.at("backends"))
            backends.push_back(backend.at("pid"));
        REQUIRE(backends.size() == 3);
        REQUIRE(std::ranges::min(backends) > 0);
    }

    Outcome finish_leaving_nothing() {
        Outcome outcome = process.finish();
        CHECK(std::ranges::all_of(backends, has_ended));
        CHECK_FALSE(segment.exists());
        return outcome;
    }

    Outcome interrupt() {
        kill(process.pid(), SIGINT);
        return finish_leaving_nothing();
    }

    SegmentName segment;
    Process process;
    std::vector<pid_t> backends;
};

}

TEST_CASE("An interrupted run prints its results so far, and starts no further run") {
    const int signal = GENERATE(SIGINT, SIGTERM);
    const bool whole_group = GENERATE(false, true);
    LiveRun run("-T 600 -c 3,4");
    kill(whole_group ? -run.process.pid() : run.process.pid(), signal);
    const Json result = json_of(run.finish_leaving_nothing());
    CHECK(result.at("interrupted") == true);
    CHECK(result.at("tps") > 0);
    CHECK(result.at("duration_s") < 600);
}

TEST_CASE("A killed backend ends the run with the cause") {
    const int signal = GENERATE(SIGKILL, SIGTERM);
    LiveRun run;
    kill(run.backends[1], signal);
    const Outcome outcome = run.finish_leaving_nothing();
    CHECK(outcome.status == 1);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err,
               ContainsSubstring("backend 1 (pid " + std::to_string(run.backends[1]) +
                                 ") was terminated by signal " + std::to_string(signal)));
}

TEST_CASE("A suspended backend holds up neither Ctrl-C nor the end of a run") {
    LiveRun interrupted, counted("-t 1000000000");
    kill(interrupted.backends[0], SIGSTOP);
    kill(counted.backends[0], SIGSTOP);

    CHECK(json_of(interrupted.interrupt()).at("transactions") > 0);
    const Outcome outcome = counted.finish_leaving_nothing();
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, ContainsSubstring("is stopped by a signal"));
}

TEST_CASE(
    "A killed postmaster takes its backends along, and the next run clears only its segment") {
    LiveRun killed, bystander;
    kill(killed.backends[0], SIGSTOP);
    kill(killed.process.pid(), SIGKILL);
    CHECK(killed.process.finish().status == 128 + SIGKILL);
    CHECK(eventually([&] { return std::ranges::all_of(killed.backends, has_ended); }));
    CHECK(run_stat(killed.segment.name).status == 2);

    CHECK(run_pgcontend("run -t 1 --set warmup=0").status == 0);
    CHECK_FALSE(killed.segment.exists());
    CHECK(bystander.segment.exists());
    CHECK(bystander.interrupt().status == 0);
}

TEST_CASE("Two runs at once do not meet") {
    LiveRun first, second;
    check_refused(run_pgcontend("run --name " + first.segment.name), "still going");
    check_refused(run_stat("--json"), second.segment.name);
    CHECK(first.interrupt().status == 0);
    CHECK(json_of(run_stat(second.segment.name + " --json")).at("postmaster_pid") ==
          second.process.pid());
    CHECK(second.interrupt().status == 0);
}

TEST_CASE("pgcontend-stat shows each view of a live run, and watches it to its end") {
    LiveRun run;
    Json all;
    CHECK(eventually([&] {
        all = json_of(run_stat(run.segment.name + " --all --json"));
        return std::ranges::any_of(all.at("pg_locks"), [&](const Json& lock) {
            return lock.at("locktype") == "relation" && lock.at("pid") == run.backends[0];
        });
    }));
    CHECK(all.at("partitions").at("lock").at(0).at("acquisitions") > 0);
    CHECK(all.at("buffer_cache").at(0).at("buffers") > 0);
    CHECK_THAT(run_stat(run.segment.name).out,
               ContainsSubstring("tps = ") && ContainsSubstring("wait_event"));

    Process watcher(stat_path, split(run.segment.name + " --watch 0.02 --json"));
    CHECK(eventually([&] { return std::ranges::count(watcher.out_so_far(), '\n') >= 2; }));
    CHECK(run.interrupt().status == 0);
    CHECK(watcher.finish().status == 0);
}

TEST_CASE("pgcontend-stat says what is wrong with a segment") {
    const SegmentName other;
    check_refused(run_stat(other.name), "there is no segment");
    std::ofstream(other.path) << std::string(100'000, 'x');
    check_refused(run_stat(other.name), "not a pgcontend segment");

    LiveRun run;
    std::ofstream(other.path) << std::ifstream(run.segment.path).rdbuf();
    for (const off_t bytes : {100'000, 20, 0}) {
        REQUIRE(truncate(other.path.c_str(), bytes) == 0);
        check_refused(run_stat(other.name), "truncated");
    }
}
