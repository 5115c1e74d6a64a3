#include "pgcontend/config/design.hpp"
#include "pgcontend/config/load.hpp"

#include "support/catch.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <random>

using namespace pgcontend;
using namespace std::literals;

namespace {

Settings from(std::string_view file, std::initializer_list<std::string_view> options = {}) {
    std::vector<Assignment> assignments = parse_conf(split_lines(file, "a.conf"), "a.conf");
    for (const std::string_view option : options)
        assignments.push_back(parse_assignment(option));
    return resolve(assignments);
}

std::uint64_t groups_of(const Settings& settings) {
    return std::stoull(setting_text(settings, "fastpath_groups"));
}

std::string as_file(const Settings& settings) {
    std::string file;
    for (const auto& [key, value] : describe(settings))
        file += key + " = " + conf_literal(to_text(value)) + "\n";
    return file;
}

}

TEST_CASE("With nothing given, the settings are the struct's, and PostgreSQL's defaults") {
    CHECK(as_file(from("")) == as_file(Settings{}));
    CHECK(from("").release == Settings{}.release);
    CHECK(as_file(from("max_connections = 100\nmax_locks_per_transaction = 64\n"
                       "shared_buffers = 128MB\ndeadlock_timeout = 1s\nlock_timeout = 0\n"
                       "plan_cache_mode = auto\nhuge_pages = try")) == as_file(Settings{}));
}

TEST_CASE("The defaults that the help shows are the struct's") {
    std::string file;
    for (const Line& line : split_lines(settings_help(), "help")) {
        CHECK(line.text.size() < 80);
        if (line.text.find_first_not_of(' ') == 2) file += line.text + "\n";
    }
    CHECK(from(file).origins.size() == describe({}).size());
    CHECK(as_file(from(file)) == as_file(Settings{}));
}

TEST_CASE("The last value wins, and its origin is kept") {
    const Settings settings = from("clients = 2\nCLIENTS = 3\nWorkload JOIN\nscale 2", {"scale=5"});
    CHECK(settings.clients == 3);
    CHECK(settings.workload == WorkloadKind::join);
    CHECK(assignments_of(settings) == std::vector<Assignment>{{"clients", "3", "a.conf:2"},
                                                              {"workload", "join", "a.conf:3"},
                                                              {"scale", "5", "--set"}});
}

TEST_CASE("PostgreSQL's settings have its units and ranges") {
    CHECK(from("shared_buffers = 1000").shared_buffers == 1000);
    CHECK(from("shared_buffers = 1GB").shared_buffers == 131072);
    CHECK(from("shared_buffers = 133kB").shared_buffers == 17);
    CHECK(from("deadlock_timeout = 50").deadlock_timeout == 50ms);
    CHECK(from("huge_pages = true").huge_pages == HugePages::on);
    for (const char* line :
         {"shared_buffers = 15", "shared_buffers = 8TB", "deadlock_timeout = 0",
          "lock_timeout = 25d", "max_locks_per_transaction = 9", "max_connections = 0"})
        CHECK_THROWS_WITH(from(line), ContainsSubstring("out of range"));
    CHECK_THROWS_WITH(from("max_connections = 262143"), ContainsSubstring("at most 262107"));
}

TEST_CASE("MaxBackends counts the workers and senders that each release does") {
    const std::string counts = "max_worker_processes 100\nmax_wal_senders 1000\n"
                               "autovacuum_max_workers 10000\nautovacuum_worker_slots 20000";
    const std::tuple<const char*, std::uint32_t, std::uint32_t> releases[] = {
        {"design=pg15", 122, 11'201}, {"design=pg16", 122, 11'201}, {"design=pg17", 123, 11'202},
        {"design=pg18", 136, 21'202}, {"design=pg19", 136, 21'202},
    };
    for (const auto& [design, by_default, with_counts] : releases) {
        CHECK(from("", {design}).max_backends() == by_default);
        CHECK(from(counts, {design}).max_backends() == with_counts);
    }
    CHECK(from("design pg19\nmax_prepared_transactions 64").nominal_locks() == 128 * 200);
    CHECK_THROWS_WITH(from("max_wal_senders 262143"),
                      ContainsSubstring("a.conf:1: max_wal_senders") &&
                          ContainsSubstring("at most 262017"));
    CHECK_THROWS_WITH(from("max_wal_senders 262143\nmax_worker_processes 262143"),
                      ContainsSubstring("lower the numbers"));
}

TEST_CASE("Large sizes and odd counts are accepted") {
    const Settings settings = from("clients 10000\npartitions 100000\ntables 1000000\n"
                                   "lock_partitions 7\nbuffer_partitions 100\nfastpath_groups 3");
    CHECK(settings.tables == 1'000'000);
    CHECK(groups_of(settings) == 3);
}

TEST_CASE("A design gives defaults, which keys override in any order") {
    const Settings pg17 = from("design = pg17\nmax_locks_per_transaction = 256");
    CHECK(pg17.release == 17);
    CHECK(pg17.fastpath == "linear");
    CHECK(groups_of(pg17) == 1);
    CHECK(from("fastpath = none\ndesign = pg17").fastpath == "none");
    CHECK(from("design = pg17\nfastpath = none").fastpath == "none");
    CHECK(groups_of(with(pg17, "design", "pg18")) == 16);
}

TEST_CASE("Fast-path groups follow max_locks_per_transaction unless given") {
    const std::pair<const char*, std::uint32_t> cases[] = {
        {"10", 1},  {"16", 1},       {"17", 2},           {"64", 4},
        {"100", 8}, {"16384", 1024}, {"2147483647", 1024}};
    for (const auto& [locks, groups] : cases) {
        CHECK(groups_of(with({}, "max_locks_per_transaction", locks)) == groups);
        CHECK(groups_of(with(from("fastpath_groups 5"), "max_locks_per_transaction", locks)) == 5);
    }
}

TEST_CASE("Errors name the file, line and key, and the remedy") {
    CHECK_THROWS_WITH(from("\npartitons = 4"),
                      "a.conf:2: unknown key \"partitons\"; did you mean \"partitions\"?");
    CHECK_THROWS_WITH(from("", {"clients=0"}),
                      "--set: clients: \"0\" is out of range; use 1 to 100000");
    CHECK_THROWS_WITH(from("protocol = extended"),
                      "a.conf:1: protocol: unknown value \"extended\"; use simple or prepared");
    CHECK_THROWS_WITH(from("").refuse("shared_buffers", "no room"),
                      "shared_buffers = 128MB (the default): no room");
}

TEST_CASE("Senseless combinations are refused") {
    CHECK_THROWS_WITH(from("time = 1\ntransactions = 5"),
                      ContainsSubstring("a.conf:2: transactions = 5: time (a.conf:1) also"));
    CHECK_THROWS_AS(from("", {"work_per_transaction=1ms", "single_client_tps=9"}), InputError);
    CHECK_THROWS_WITH(from("fastpath_groups = 4\ndesign = pg17"),
                      ContainsSubstring("linear, the default of pg17, makes no use of it; set "
                                        "fastpath = grouped, two_choice, shared or victim"));
}

TEST_CASE("A design gives its own defaults to settings that all designs have") {
    CHECK(from("buffer_replacement evict_lock").freelist_probes == 8);
    CHECK(from("buffer_replacement evict_lock\nfreelist_probes 1").freelist_probes == 1);
    CHECK(from("buffer_replacement placeholder").freelist_probes == 1);
}

TEST_CASE("A design cannot read a setting that it has not listed") {
    const DesignSetting groups{types::integer(1, 1024),
                               {.key = "fastpath_groups", .initial = "4", .help = ""}};
    CHECK(groups.of(from("fastpath shared\nmax_locks_per_transaction 256")) == 16);
    CHECK_THROWS_WITH(groups.of(from("fastpath linear")), ContainsSubstring("its .settings"));
}

TEST_CASE("An option replaces the file's way of saying the same thing") {
    const Settings counted = from("time = 1", {"transactions=5"});
    CHECK(counted.time == 0s);
    CHECK(counted.transactions == 5);
    CHECK(from("transactions = 5", {"time=1"}).transactions == 0);
    CHECK(from("single_client_tps = 9", {"work_per_transaction=1ms"}).single_client_tps == 0);
    CHECK(from("workload_file = w", {"workload=join"}).workload_file.empty());
    CHECK(from("workload = join", {"workload_file=w"}).workload_file == "w");
}

TEST_CASE("Described settings resolve to themselves") {
    for (const char* file :
         {"design pg17\ntime 0.25\nrate 0.1\nddl_mode 'ROW SHARE'\nleak_check on",
          "transactions 7\nseed 9223372036854775807\nworkload_file 'it''s #1'",
          "fastpath none\nshared_buffers 1001\nsingle_client_tps 1234.5678"}) {
        const Settings settings = from(file);
        CHECK(as_file(settings) != as_file({}));
        CHECK(describe(from(as_file(settings))) == describe(settings));
        CHECK(describe(resolve(assignments_of(settings))) == describe(settings));
    }
}

TEST_CASE("max_connections grows to fit only when it was not given") {
    Settings unset;
    fit_connections(unset, 8);
    CHECK(unset.max_connections == 100);
    fit_connections(unset, 1000);
    CHECK(unset.max_connections == 1000);
    CHECK_THROWS_AS(fit_connections(unset, 300'000), InputError);

    Settings given = from("max_connections = 10");
    fit_connections(given, 10);
    CHECK_THROWS_WITH(fit_connections(given, 11),
                      ContainsSubstring("a.conf:1: max_connections = 10: the run needs 11"));
}

TEST_CASE("A relative workload_file starts from the settings file's directory") {
    std::string path = "/tmp/pgcontend-conf-XXXXXX";
    REQUIRE(close(mkstemp(path.data())) == 0);
    std::ofstream(path) << "workload_file = a/b\nworkload_file = '/c'\n";
    const auto assignments = read_conf(path);
    unlink(path.c_str());
    CHECK(assignments.at(0).value == "/tmp/a/b");
    CHECK(assignments.at(1).value == "/c");
}

TEST_CASE("Any settings can be had again from their description") {
    const std::vector<std::string> choices{"design=pg15",
                                           "design=prototype",
                                           "design=pg19",
                                           "design=next",
                                           "fastpath=grouped",
                                           "fastpath=hashed",
                                           "fastpath=victim",
                                           "fastpath_groups=8",
                                           "fastpath_hash=pg18",
                                           "max_locks_per_transaction=256",
                                           "max_locks_per_transaction=64",
                                           "lock_table=growing",
                                           "lock_hierarchy=off",
                                           "buffer_lookup=latched",
                                           "buffer_replacement=evict_lock",
                                           "freelist_probes=1",
                                           "pin_tracking=lru",
                                           "pin_array_size=4",
                                           "allocator=pool",
                                           "memory_pool_limit=1MB",
                                           "time=1500ms",
                                           "ddl_share=0.1",
                                           "workload=star",
                                           "workload_file=a b"};
    std::mt19937 random(1);
    int tried = 0;
    for (int round = 0; round < 500; ++round) {
        std::vector<Assignment> given;
        for (int i = 0; i < 4; ++i)
            given.push_back(parse_assignment(choices[random() % choices.size()]));
        Settings settings;
        try {
            settings = resolve(given);
        } catch (const InputError&) {
            continue;
        }
        std::vector<Assignment> values;
        for (const auto& [key, value] : describe(settings))
            values.push_back({key, to_text(value), "--set"});
        const Settings again = from_description(values, "");
        REQUIRE(describe(again) == describe(settings));
        REQUIRE(again.origins.size() <= given.size());
        ++tried;
    }
    CHECK(tried > 200);
}

TEST_CASE("The manual's tables are those of the program") {
    const std::string path = PGCONTEND_SOURCE_DIR "/docs/settings.md";
    std::string page;
    for (const Line& line : read_lines(path))
        page += line.text + "\n";
    const std::string marker = "<!-- The rest is generated by pgcontend settings --markdown. -->\n";
    REQUIRE(page.find(marker) != std::string::npos);
    const std::string expected =
        page.substr(0, page.find(marker)) + marker + "\n" + settings_markdown();

    if (std::getenv("PGCONTEND_UPDATE_DOCS") && page != expected) {
        std::ofstream(path) << expected;
        FAIL("docs/settings.md was out of date, and has been rewritten");
    }
    INFO("Run this test with PGCONTEND_UPDATE_DOCS=1 to rewrite docs/settings.md");
    CHECK(page == expected);
}
