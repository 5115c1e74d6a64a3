#include "support/catch.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/study/rehearse/rehearse.hpp"
#include "pgcontend/workload/workload_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <set>

namespace pgcontend::rehearse {
namespace {

using namespace std::chrono_literals;
using Kind = Event::Kind;
using Chain = std::set<std::string>;

const std::string schema = R"(format 1
table customers
partitioned_table orders
table orders_{1..3} parent=orders
index orders_2_key parent=orders_2
transaction log_in
    lock customers
transaction list_orders
    lock orders
    lock orders_{1..3}
)";

// against-postgres.sh runs the same under pgbench.
const std::string shop = schema + R"(
group web clients=4 rate=100
    run log_in
group checkout clients=3 rate=50
    run list_orders
)";

// Less the microseconds that the lock manager and the scheduler take.
Timeline in_milliseconds(Timeline timeline) {
    timeline.ended = std::chrono::round<std::chrono::milliseconds>(timeline.ended);
    for (Event& event : timeline.events)
        event.time = std::chrono::round<std::chrono::milliseconds>(event.time);
    return timeline;
}

Timeline rehearsal(const std::string& migration, const std::vector<Assignment>& settings = {},
                   const std::string& traffic = shop, std::uint32_t processors = 0) {
    std::optional<Machine> machine;
    if (processors > 0)
        machine = load_machine(fmt::format("arm:all_core_slowdown=0,vcpus={}", processors));
    return in_milliseconds(run(resolve(settings),
                               parse_migration(split_lines("format 1\n" + migration, "m"), "m",
                                               parse_workload(traffic, "traffic"), 18),
                               machine));
}

std::vector<Duration> times_of(const Timeline& timeline, Kind kind) {
    std::vector<Duration> times;
    for (const Event& event : timeline.events)
        if (event.kind == kind && event.who == migration_name) times.push_back(event.time);
    return times;
}

Chain chain_at(const Timeline& timeline, Duration time) {
    Chain chain;
    for (const Blocking& link : timeline.blocking)
        if (link.from <= time && time < link.until)
            for (const Blocker& blocker : link.blockers)
                chain.insert(fmt::format("{} {} {} {} {}", link.sessions, link.who, link.target,
                                         name(link.mode), blocker.who));
    return chain;
}

const std::string two_tables = R"(start 2s
reader report start=1s length=4s
    lock orders_2
transaction change
    lock customers
    lock orders hold=1s
)";
const std::string one_table = "transaction change\nlock customers hold=2s\n";

TEST_CASE("a migration that waits for one table stalls the readers of those it holds") {
    const Timeline timeline = rehearsal(two_tables);
    CHECK(timeline.verdict == Verdict::got_through);
    CHECK(timeline.ended == 6s);
    CHECK(to_seconds(timeline.stalls.longest) == Approx(4).margin(0.05));
    CHECK(chain_at(timeline, 4s) == Chain{"1 migration orders_2 AccessExclusiveLock report",
                                          "4 web customers AccessShareLock migration",
                                          "3 checkout orders AccessShareLock migration"});
    CHECK(chain_at(timeline, 6500ms).empty());
}

TEST_CASE("ONLY leaves the partitions alone, and a weak mode the readers") {
    const std::string report = "reader report length=9s\nlock orders_2\ntransaction t\n";
    CHECK(rehearsal(report + "lock only orders").ended == 1s);
    CHECK(rehearsal(report + "lock orders").ended == 9s);
    CHECK(rehearsal(report + "lock orders mode=share hold=1s").stalls.queries == 0);
}

TEST_CASE("a reader holds indexes, and a dump only tables") {
    const std::string drop = "transaction t\nlock orders_2_key";
    CHECK(rehearsal("reader report length=3s\nlock orders\n" + drop).ended == 3s);
    CHECK(rehearsal("dump nightly length=3s\n" + drop).ended == 1s);
}

TEST_CASE("lock_timeout bounds the stall, and retries run out") {
    const std::string behind_dump = "dump nightly length=4s\nlock_timeout 500ms\n"
                                    "transaction t\nlock customers\n";
    const Timeline gives_up = rehearsal(behind_dump + "retries 1 pause=1s");
    CHECK(gives_up.verdict == Verdict::gave_up);
    CHECK(times_of(gives_up, Kind::timed_out) == std::vector<Duration>{1500ms, 3s});
    CHECK(to_seconds(gives_up.stalls.longest) == Approx(0.5).margin(0.05));
    CHECK(gives_up.blocking.at(1).blockers == std::vector<Blocker>{{"migration", false}});

    const Timeline persists = rehearsal(behind_dump + "retries 2 pause=1200ms");
    CHECK(persists.verdict == Verdict::got_through);
    CHECK(persists.ended == 4400ms);
}

TEST_CASE("cancelling frees the queue, and keeps what was committed") {
    const Timeline timeline = rehearsal("cancel 2505ms\ndump nightly length=1h\n"
                                        "transaction a\nlock orders mode=share\n"
                                        "transaction b after=1s\nlock customers");
    CHECK(timeline.verdict == Verdict::cancelled);
    CHECK(timeline.ended == 2505ms);
    CHECK(timeline.committed == 1);
    CHECK(timeline.stalls.last_end < 2600ms);
}

TEST_CASE("a migration that locks in the other order than a reader is a deadlock's victim") {
    const Timeline timeline = rehearsal("retries 1\nstart 2s\n"
                                        "reader report start=1s length=1s\n"
                                        "lock orders hold=1500ms\nlock customers\n"
                                        "transaction t\nlock customers\nlock orders");
    CHECK(times_of(timeline, Kind::deadlock) == std::vector<Duration>{3s});
    CHECK(timeline.verdict == Verdict::got_through);
}

TEST_CASE("every arrival during a stall is queued on a lock, at the pooler or at its client") {
    const Timeline timeline = rehearsal(one_table, {{"pool_size", "10", "test"}},
                                        schema + "group web clients=50 rate=1000\nrun log_in");
    CHECK(timeline.peak.on_locks == 10);
    CHECK(timeline.peak.at_pooler == 40);
    CHECK(timeline.peak.total() == Approx(2000).epsilon(0.08));
    // Ten backends serve 10,000 a second, while 1,000 more arrive.
    CHECK(to_seconds(timeline.stalls.last_end) == Approx(3 + 2000.0 / 9000).margin(0.1));
    CHECK(timeline.series.back().total() == 0);
}

TEST_CASE("clients with no rate queue one query each, and few cores drain a queue slowly") {
    CHECK(rehearsal(one_table, {}, schema + "group web clients=5\nrun log_in").stalls.queries == 5);
    const Timeline timeline =
        rehearsal(one_table, {}, schema + "group web clients=20 rate=1000\nrun log_in", 2);
    CHECK(to_seconds(timeline.stalls.last_end) == Approx(5).margin(0.4));
}

TEST_CASE("a run that ends in a stall counts those who still wait") {
    const Timeline timeline =
        rehearsal(one_table, {{"time", "2", "test"}, {"pool_size", GENERATE("0", "2"), "test"}},
                  schema + "group web clients=5 rate=1000\nrun log_in");
    CHECK(timeline.verdict == Verdict::unfinished);
    CHECK(timeline.stalls.unfinished == Approx(1000).epsilon(0.1));
    CHECK(to_seconds(timeline.stalls.longest) == Approx(1).margin(0.02));
}

TEST_CASE("traffic that is too much even with no migration is said to be") {
    const Timeline timeline = rehearsal(one_table, {{"time", "5", "test"}},
                                        schema + "group web clients=5 rate=1500\nrun log_in", 1);
    CHECK_THAT(timeline.notes.back(), ContainsSubstring("more than the server can serve"));
}

TEST_CASE("the times of a transaction that nobody runs do not stand in for the traffic's") {
    const Workload workload =
        parse_workload("format 1\ntable t\ntransaction used\nlock t\n"
                       "transaction unused\ncompute time=1ms\ngroup g rate=10\nrun used",
                       "w");
    const auto lines = split_lines("format 1\nstart 1ms\ntransaction m\nlock t", "m");
    const Timeline timeline = run(Settings{}, parse_migration(lines, "m", workload, 18));
    CHECK_THAT(timeline.notes.at(0), ContainsSubstring("taken to need 1 ms"));
}

TEST_CASE("single_client_tps includes the workload's own times") {
    const Timeline timeline =
        rehearsal(one_table, {{"single_client_tps", "1000", "test"}},
                  schema + "transaction timed\nlock customers\ncompute time=600us\nsleep 200us\n"
                           "group web clients=1 rate=500\nrun timed");
    // 1,000 queries queue in two seconds, and go at 1,000 a second while 500 more arrive.
    CHECK(to_seconds(timeline.stalls.last_end) == Approx(5).margin(0.3));
}

TEST_CASE("a single_client_tps that the workload's own times rule out gets a note") {
    const Timeline timeline = rehearsal(
        one_table, {{"single_client_tps", "21610", "test"}},
        schema +
            "transaction slow\nlock customers\ncompute time=10ms\ngroup web rate=50\nrun slow");
    CHECK_THAT(timeline.notes.at(0), ContainsSubstring("reaches only 100 tps"));
}

TEST_CASE("a queue that drains through the shared lock table meets a LockManager storm") {
    const auto drained = [](const char* design) {
        const Timeline timeline = rehearsal(
            "start 10ms\ntransaction t\nlock t_1 hold=20ms",
            {{"design", design, "test"}, {"time", "150ms", "test"}},
            "format 2\ntable t_{1..60}\ntransaction x\nlock t_{1..60}\ncompute time=200us\n"
            "group web clients=200 rate=50000\nrun x");
        return to_seconds(timeline.stalls.last_end) - 0.03;
    };
    CHECK(drained("pg17") > 3 * drained("pg18"));
}

Timeline of_three_tenants(const std::string& migration) {
    const Settings settings =
        resolve({{"tenants", "3", "test"}, {"clients", "3", "test"}, {"rate", "300", "test"}});
    const Workload workload = load_workload(settings);
    return in_milliseconds(run(
        settings, parse_migration(split_lines("format 1\n" + migration, "m"), "m", workload, 18)));
}

TEST_CASE("a migration reaches every tenant, one after another") {
    const Timeline timeline = of_three_tenants("transaction t\nlock pgbench_accounts hold=1s");
    CHECK(to_seconds(timeline.ended) == Approx(4).margin(0.01));
    CHECK(timeline.committed == 3);
    CHECK(timeline.transactions == 3);
    for (int tenant = 0; tenant < 3; ++tenant)
        CHECK(chain_at(timeline, 1500ms + tenant * 1s) ==
              Chain{fmt::format("1 select pgbench_accounts of tenant {} AccessShareLock migration",
                                tenant)});
    CHECK_THROWS_WITH(of_three_tenants("transaction t\nlock pgbench_accounts hold=3h"),
                      ContainsSubstring("more than 6 hours"));
}

TEST_CASE("a dump holds every tenant's tables") {
    // The dump comes once the first tenant is done.
    const Timeline timeline = of_three_tenants(
        "dump nightly start=2500ms length=5s\ntransaction t after=1s\nlock pgbench_branches");
    CHECK(times_of(timeline, Kind::committed) == std::vector<Duration>{2s, 7500ms, 8500ms});
}

TEST_CASE(
    "a rehearsal leads with what its traffic lacks, and then is not sure that nothing queued") {
    const std::string harmless = "transaction t\nlock orders mode=share";
    CHECK_THAT(render_json(rehearsal(harmless)),
               ContainsSubstring(R"("coverage":null,"confident":true)"));

    Workload workload = parse_workload(shop, "traffic");
    workload.coverage = Coverage{0.6, 0.4, {{Gap::Kind::left_out, "3 statements"}}};
    const Timeline timeline =
        run({}, parse_migration(split_lines("format 1\n" + harmless, "m"), "m", workload, 18));
    CHECK_THAT(render_json(timeline),
               ContainsSubstring(R"("calls":0.6)") && ContainsSubstring(R"("confident":false)"));
    CHECK_THAT(split_lines(render_text(timeline), "text").at(1).text, ContainsSubstring("60%"));
    CHECK_THAT(render_text(timeline), !ContainsSubstring("No query queued"));
}

TEST_CASE("the seed decides the timeline, which says that it is modelled") {
    const std::string json = render_json(rehearsal(two_tables));
    CHECK(json == render_json(rehearsal(two_tables)));
    CHECK(rehearsal(two_tables).stalls.longest !=
          rehearsal(two_tables, {{"seed", "2", "test"}}).stalls.longest);
    CHECK_THAT(json, ContainsSubstring(R"({"format":1,"kind":"rehearsal","modelled":true,)"));
    CHECK_THAT(render_text(rehearsal(two_tables)),
               ContainsSubstring("migration waits for orders_2, behind report (holding)"));
}

TEST_CASE("a mistake in the file is named, with its line") {
    const auto refuses = [](const std::string& text, const std::string& message) {
        CHECK_THROWS_WITH(rehearsal(text), ContainsSubstring(message));
    };
    refuses("transaction t\nlock custmers",
            R"(m:3: unknown relation "custmers"; did you mean "customers"?)");
    refuses("lock orders", "m:2: lock belongs to a transaction");
    refuses("transaction t\n" + one_table, R"(m:2: "t" locks nothing)");
    refuses("lock_timeout 5\n" + one_table, "needs a unit");
    refuses("start 1s\nstart 2s\n" + one_table, "m:3: start is given twice");
    refuses("cancel 1s\n" + one_table, "m:2: cancel counts from");
    refuses("dump web length=1s\n" + one_table, "names other sessions");
    refuses("start 7h\n" + one_table, "more than 6 hours");
    refuses("", "nothing to rehearse");
}

struct Measured {
    double longest_stall = 0;
    Chain chain;
};

Measured measure(const std::string& arguments) {
    const std::string command =
        "'" PGCONTEND_SOURCE_DIR "/tests/rehearse/against-postgres.sh' " + arguments;
    std::FILE* const pipe = popen(command.c_str(), "r");
    REQUIRE(pipe != nullptr);
    std::string output;
    for (int byte = std::fgetc(pipe); byte != EOF; byte = std::fgetc(pipe))
        output += static_cast<char>(byte);
    REQUIRE(pclose(pipe) == 0);

    Measured measured;
    for (const Line& line : split_lines(output, "output")) {
        if (line.text.starts_with("longest "))
            measured.longest_stall = std::stod(line.text.substr(8)) / 1e6;
        else if (!line.text.empty())
            measured.chain.insert(line.text);
    }
    return measured;
}

// The manual's example, from its transaction on.
std::string drop_foreign_key() {
    std::string text;
    for (const Line& line :
         read_lines(PGCONTEND_SOURCE_DIR "/conf/migrations/foreign-key.migration"))
        if (!text.empty() || line.text.starts_with("transaction")) text += line.text + '\n';
    return text;
}

TEST_CASE("the stall and the chain are those of a real server", "[.][postgres]") {
    const bool times_out = GENERATE(false, true);
    const Timeline modelled =
        rehearsal(fmt::format("start 2s\n{}reader report start=1s length=4s\nlock {}\n{}",
                              times_out ? "lock_timeout 2s\nretries 1 pause=2s\n" : "",
                              times_out ? "orders_2" : "customers", drop_foreign_key()));
    const Measured real = measure(times_out ? "orders_2 2s" : "customers 0");
    fmt::print("longest stall: {:.3f} s modelled, {:.3f} s measured\n",
               to_seconds(modelled.stalls.longest), real.longest_stall);
    CHECK(to_seconds(modelled.stalls.longest) == Approx(real.longest_stall).epsilon(0.05));
    CHECK(real.chain.size() == (times_out ? 2 : 3));
    CHECK(chain_at(modelled, 3s) == real.chain);
}

}
}
