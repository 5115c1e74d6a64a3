#include "programs.hpp"

#include <fstream>

using namespace pgcontend;

namespace {

const std::string quick = "run --set warmup=0 ";

}

TEST_CASE("JSON has every field that scripts rely on") {
    const Json run = json_of(run_pgcontend(quick + "-c 2 -t 20 --seed 7 --json --set workload=join "
                                                   "--set partitions=100 --set design=pg17"));
    CHECK(run.at("format") == 1);
    CHECK(run.at("engine") == "native");
    CHECK(run.at("clients") == 2);
    CHECK(run.at("seed") == 7);
    CHECK(run.at("settings").at("partitions") == 100);
    CHECK(run.at("transactions") == 40);
    CHECK(run.at("per_transaction").at("relation_locks") == 305);
    CHECK(run.at("per_transaction").at("fastpath_locks") == 16);
    CHECK(run.at("partitions").at("lock").size() == 16);
    for (const std::string& path :
         split("/duration_s /tps /latency_ms/average /latency_ms/p50 /latency_ms/p99 "
               "/latency_ms/max /per_transaction/buffer_accesses /buffers/hit_ratio "
               "/shared_memory_bytes /locks/fastpath_overflows /locks/peak_held /host/cores")) {
        INFO(path);
        CHECK(run.at(Json::json_pointer(path)).get<double>() > 0);
    }
    for (const std::string& path :
         split("/per_transaction/page_faults /per_transaction/file_opens /waits/LockManager/count "
               "/waits/LockManager/share /errors/out_of_shared_memory /errors/deadlock "
               "/errors/lock_timeout")) {
        INFO(path);
        CHECK(run.at(Json::json_pointer(path)).is_number());
    }
}

TEST_CASE("A timed run prints its progress apart from its results") {
    const Outcome run = run_pgcontend(quick + "-T 0.2 -P 0.2");
    CHECK(run.status == 0);
    CHECK_THAT(run.out, ContainsSubstring("duration: 0.200 s\n") && ContainsSubstring("\ntps = "));
    CHECK_THAT(run.out, !ContainsSubstring("progress"));
    CHECK_THAT(run.err, ContainsSubstring("progress: "));
}

TEST_CASE("CSV has one header, and a row for each client count") {
    const Words lines = split(run_pgcontend(quick + "-c 1,3 -t 5 --csv").out, "\n");
    REQUIRE(lines.size() == 4);
    CHECK(lines[0].starts_with("format,engine,clients,"));
    CHECK(lines[1].starts_with("1,native,1,"));
    CHECK(lines[2].starts_with("1,native,3,"));
}

TEST_CASE("A full lock table is a result, not a failure") {
    const Outcome run = run_pgcontend(quick + "-t 2 --set workload=dump --set tables=30000");
    CHECK(run.status == 0);
    CHECK_THAT(run.out, ContainsSubstring("out of shared memory (2)") &&
                            ContainsSubstring("HINT:  You might need to increase"));
}

TEST_CASE("1,000 clients run, and so do 10,000 partitions") {
    const Json crowd = json_of(run_pgcontend(quick + "-c 1000 -t 2 --json"));
    CHECK(crowd.at("transactions") == 2000);
    CHECK((crowd.at("host").at("cores") < 1000) ==
          (crowd.at("notes").dump().find("more clients than cores") != std::string::npos));

    const Json wide =
        json_of(run_pgcontend(quick + "-t 2 --json --set workload=join --set partitions=10000 "
                                      "--set max_locks_per_transaction=256"));
    CHECK(wide.at("per_transaction").at("relation_locks") == 30005);
}

TEST_CASE("The output says what huge_pages and numa really obtained") {
    const Json plain = json_of(run_pgcontend(quick + "-t 1 --json --set huge_pages=off"));
    CHECK(plain.at("host").at("huge_page_bytes") == 0);
    CHECK(plain.at("host").at("backend_nodes") == 0);

    if (const Outcome huge = run_pgcontend(quick + "-t 1 --json --set huge_pages=on");
        huge.status == 0)
        CHECK(json_of(huge)["host"]["huge_page_bytes"] == json_of(huge)["host"]["mapped_bytes"]);
    else
        check_refused(huge, "huge_pages = try");

    const Json spread = json_of(run_pgcontend(quick + "-t 1 --json --set numa=spread"));
    if (spread.at("host").at("memory_nodes") < 2) CHECK_FALSE(spread.at("notes").empty());
}

TEST_CASE("Bad usage exits 2 with the cause, before any run") {
    const auto [arguments, reason] = GENERATE(table<std::string, std::string>({
        {"rnu", "did you mean \"run\""},
        {"run --clinets 2", "did you mean --clients"},
        {"run -c", "--clients"},
        {"run -c 1,,2", "--clients"},
        {"run -c 1,0", "--clients"},
        {"run -c 1,20 --set max_connections=10", "max_connections"},
        {"run -T soon", "--time"},
        {"run -T 1 -t 1", "--transactions"},
        {"run -P 0", "--progress"},
        {"run --json --csv", "not both"},
        {"run --name a/b", "invalid segment name"},
        {"run --set partitons=1", "partitions"},
        {"run missing.conf", "missing.conf"},
        {"run my.workload", "use --workload my.workload"},
        {"run --workload join", "use --set workload=join"},
        {"run one.conf two.conf", "unexpected argument"},
        {"run --set single_client_tps=1e8", "single_client_tps"},
    }));
    INFO(arguments);
    check_refused(run_pgcontend(arguments), reason);
}

TEST_CASE("A segment that does not fit names the line to change") {
    const SegmentName conf, segment;
    std::ofstream(conf.path) << "shared_buffers = 1GB\n"
                                "max_connections = 10000\n"
                                "max_locks_per_transaction = 4096\n";
    // A limit on file sizes binds /dev/shm too, however large this machine's is.
    const Outcome run =
        Process("/bin/sh", {"-c", R"(ulimit -f 20000; exec "$@")", "sh", pgcontend_path, "run",
                            conf.path, "--name", segment.name})
            .finish();
    check_refused(run, conf.path + ":2: max_connections");
    CHECK_THAT(run.err, ContainsSubstring("/dev/shm"));
    CHECK_FALSE(segment.exists());
}

TEST_CASE("A piped workload serves every run") {
    const Outcome run =
        Process("/bin/sh",
                {"-c", R"(printf "$0" | "$@")",
                 R"(format 1\ntable t\ntransaction x\nlock t\ngroup g\nrun x\n)", pgcontend_path,
                 "run", "--workload", "/dev/stdin", "-c", "1,2", "-t", "1", "--set", "warmup=0"})
            .finish();
    INFO(run.err);
    CHECK(run.status == 0);
    CHECK_THAT(run.out, ContainsSubstring("processed: 1\n") && ContainsSubstring("processed: 2\n"));
}

TEST_CASE("A step with a time of its own counts as work, under either engine") {
    for (const std::string engine : {"", "--machine i5-4c "}) {
        const auto text = [&](const std::string& file) {
            return run_pgcontend(quick + engine + "-T 0.02 --workload " PGCONTEND_SOURCE_DIR + file)
                .out;
        };
        CHECK_THAT(text("/conf/mixed.workload"), ContainsSubstring("not SQL throughput"));
        CHECK_THAT(text("/conf/orders.workload"),
                   ContainsSubstring("tps = ") && !ContainsSubstring("not SQL throughput"));
    }
}

TEST_CASE("Results that cannot be written are a failure") {
    const Outcome run = Process(pgcontend_path, split(quick + "-t 1"), "/dev/full").finish();
    CHECK(run.status == 1);
    CHECK_THAT(run.err, ContainsSubstring("could not write to standard output"));
}

TEST_CASE("A reader that leaves early gets no complaint") {
    const Outcome run =
        Process("/bin/bash", {"-c", R"(exec > >(true); wait $!; "$0" settings)", pgcontend_path})
            .finish();
    CHECK(run.status == 1);
    CHECK(run.err.empty());
}

TEST_CASE("check exits 1 if a path goes unreached, and passes nothing on a single seed") {
    const Outcome unreached = run_pgcontend("check --seeds 1000 --set design=pg18 "
                                            "--set pin_array_size=1024");
    CHECK(unreached.status == 1);
    CHECK_THAT(unreached.out, ContainsSubstring("FAILED: no schedule reached"));

    const Outcome single = run_pgcontend("check --seed 42");
    CHECK(single.status == 0);
    CHECK_THAT(single.out, ContainsSubstring("no verdict") && !ContainsSubstring("passed"));
}

TEST_CASE("Every command explains itself") {
    for (const Outcome& help : {run_pgcontend("--help"), run_pgcontend("run --help"),
                                run_pgcontend("settings -h"), run_stat("--help")}) {
        CHECK(help.status == 0);
        CHECK_THAT(help.out, ContainsSubstring("Example"));
    }
    CHECK(run_pgcontend("--version").out == "pgcontend " PGCONTEND_VERSION "\n");
    CHECK_THAT(run_pgcontend("settings --set design=pg17").out,
               ContainsSubstring("\nfastpath = linear\n"));
}
