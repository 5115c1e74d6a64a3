#include "cautions.hpp"
#include "changes.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/sql/token.hpp"
#include "pgcontend/study/advise.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "statements.hpp"
#include "support/catch.hpp"
#include "what_ifs.hpp"

#include <algorithm>
#include <fstream>

#include <sys/mman.h>
#include <unistd.h>

using namespace pgcontend;
using namespace pgcontend::advising;

namespace {

using Keys = std::vector<std::string>;

Settings settings_of(std::initializer_list<std::pair<const char*, const char*>> values) {
    std::vector<Assignment> assignments;
    for (const auto& [key, value] : values)
        assignments.push_back({key, value, "--set"});
    return resolve(assignments);
}

Settings star_on_17(const char* clients) {
    return settings_of({{"workload", "star"},
                        {"protocol", "prepared"},
                        {"design", "pg17"},
                        {"single_client_tps", "21610"},
                        {"clients", clients}});
}

const Remedy* find(const std::vector<Remedy>& remedies, const Keys& keys) {
    const auto found = std::ranges::find_if(remedies, [&](const Remedy& remedy) {
        return std::ranges::is_permutation(remedy.keys, keys);
    });
    return found == remedies.end() ? nullptr : &*found;
}

// `text` is a workload file, less its first line.
Advice advise_on(const std::string& text, const char* transactions = "3") {
    const int file = memfd_create("workload", 0);
    const std::string path = "/proc/self/fd/" + std::to_string(file);
    std::ofstream(path) << "format 2\n" << text;
    const Advice advice =
        advise({settings_of({{"workload_file", path.c_str()}, {"transactions", transactions}}),
                load_machine("i5-4c")});
    close(file);
    return advice;
}

std::size_t locks_in(const Transaction& transaction) {
    return static_cast<std::size_t>(std::ranges::count_if(transaction.steps, [](const Step& step) {
        return std::holds_alternative<step::Lock>(step);
    }));
}

Workload orders() {
    return parse_workload(R"(format 1
partitioned_table orders
table orders_{1..4} parent=orders pages=1
index by_id_{1..4} parent=orders_{1..4} pages=1
index by_day_{1..4} parent=orders_{1..4} pages=1
transaction 'find (planned)'
    lock orders
    lock orders_{1..4}
    lock by_id_{1..4}
    lock by_day_{1..4}
    compute planning weight=13
    read by_id_{1..3}
    compute execution weight=7
transaction 'find (generic)'
    lock orders
    compute execution weight=7
group app
    run 'find (planned)'
)",
                          "orders");
}

}

TEST_CASE("the star join needs the upgrade on a large machine", "[published]") {
    const Advice advice = advise({star_on_17("224"), load_machine("epyc-96c")});
    CHECK(advice.bottleneck() == "lock_manager");
    REQUIRE(!advice.remedies.empty());
    const Remedy& best = advice.remedies.front();
    CHECK(best.keys == Keys{"upgrade"});
    CHECK(best.settings.front() == NamedValue{"design", std::string("pg18")});
    CHECK(*best.gain > 2);
    CHECK((*best.gain_range)[0] <= *best.gain);
    CHECK((*best.gain_range)[1] >= *best.gain);
    CHECK(find(advice.will_not_help, {"max_locks"}));
    CHECK(find(advice.will_not_help, {"cores"}));
}

TEST_CASE("the upgrade will not help the star join on a small machine", "[published]") {
    const Advice advice = advise({star_on_17("8"), load_machine("i5-4c")});
    CHECK(advice.bottleneck() == "cpu");
    CHECK(find(advice.will_not_help, {"upgrade"}));
    CHECK(!find(advice.remedies, {"upgrade"}));
}

TEST_CASE("the partitioned join needs locks and malloc fixed together", "[published]") {
    const Advice advice = advise({settings_of({{"workload", "join"},
                                               {"partitions", "100"},
                                               {"scale", "10"},
                                               {"protocol", "prepared"},
                                               {"design", "pg17"},
                                               {"single_client_tps", "1639"},
                                               {"clients", "224"},
                                               {"placements", "1"}}),
                                  load_machine("epyc-96c")});
    CHECK(advice.bottleneck() == "lock_manager+malloc");
    const Remedy* pair = find(advice.remedies, {"upgrade", "malloc"});
    REQUIRE(pair);
    CHECK(*pair->gain > 1.5 * std::ranges::max(pair->gains_alone));
}

TEST_CASE("under a rate that it can serve nothing limits, and a disagreement comes first") {
    const Settings settings = settings_of(
        {{"single_client_tps", "10000"}, {"clients", "4"}, {"rate", "5000"}, {"time", "200ms"}});
    const Advice advice = advise({settings, load_machine("i5-4c"), {5000, 0.5, 0.8}});
    CHECK(advice.bottleneck() == "none");
    CHECK(advice.headroom == advice.capacity / 5000);
    CHECK(advice.headroom > 4);
    CHECK(advice.headroom < 8.1);
    REQUIRE(advice.comparisons.size() == 3);
    CHECK(advice.comparisons[0].agrees);
    CHECK(!advice.comparisons[0].is_evidence);
    CHECK(std::abs(advice.comparisons[1].modelled - 0.5) < 0.15); // By Little's law.
    CHECK(!advice.comparisons[2].agrees);
    CHECK(!advice.is_confident());
    CHECK(render_text(advice).starts_with("The model does NOT reproduce"));
}

TEST_CASE("a remedy whose range reaches a real gain is not ruled out") {
    Advice advice = advise({settings_of({{"work_per_transaction", "10us"}, {"time", "5ms"}}),
                            load_machine("i5-4c"),
                            {}});
    advice.will_not_help.resize(2);
    advice.will_not_help[0].title = "one";
    advice.will_not_help[1].title = "other";
    for (Remedy& remedy : advice.will_not_help)
        remedy.gain = 1.05;
    advice.will_not_help[0].gain_range = {1, 1.2};
    advice.will_not_help[1].gain_range = {1, 1.08};
    CHECK_THAT(render_text(advice),
               ContainsSubstring("Too close to call: one (1.05x, up to 1.20x).\n"
                                 "Will not help: other (1.05x)."));
}

TEST_CASE("behind a pool, the limit on files must cover every tenant") {
    const Settings settings = settings_of({{"clients", "60"},
                                           {"tenants", "60"},
                                           {"pool_size", "2"},
                                           {"max_files_per_process", "64"},
                                           {"work_per_transaction", "10us"},
                                           {"time", "20ms"}});
    const Advice advice = advise({settings, load_machine("i5-4c"), {}});
    const Remedy* files = find(advice.remedies, {"max_files"});
    REQUIRE(files != nullptr);
    CHECK(to_text(files->settings.at(0).value) == "512"); // Each tenant's, and 100 to spare.
}

TEST_CASE("a transaction too large for the lock table gets its cure first") {
    const Advice advice = advise({settings_of({{"workload", "dump"},
                                               {"tables", "6000"},
                                               {"max_connections", "2"},
                                               {"work_per_transaction", "1ms"},
                                               {"transactions", "1"}}),
                                  load_machine("i5-4c")});
    CHECK(advice.bottleneck() == "lock_table");
    CHECK(advice.lock_table.runs_out_at == 1u);
    CHECK(advice.remedies.at(0).keys == Keys{"max_locks"});
    CHECK(!advice.remedies.at(0).gain);
}

TEST_CASE("overflow is laid at the table whose partitions and indexes cause it") {
    const Settings settings =
        settings_of({{"workload", "count"}, {"partitions", "20"}, {"design", "pg17"}});
    const std::vector<Overflow> overflows = find_overflows(settings, load_workload(settings));
    REQUIRE(overflows.size() == 1);
    CHECK(overflows[0].locks == 21);
    REQUIRE(overflows[0].tables.size() == 1);
    CHECK(overflows[0].tables[0].locks == 5);
}

TEST_CASE("each key of a transaction counts toward its locks") {
    const Settings settings = settings_of(
        {{"partitions", "1000"}, {"keys", "200"}, {"max_connections", "200"}, {"design", "pg17"}});
    const Workload workload = load_workload(settings);
    const std::vector<Overflow> overflows = find_overflows(settings, workload);
    REQUIRE(overflows.size() == 1);
    // Of 200 keys about 181 find a partition of their own, and each of those has an index.
    CHECK(overflows[0].locks == Approx(364).margin(20));
    // Measured: PostgreSQL 17 refused the 166th such session.
    CHECK(find_lock_table_limit(settings, workload).runs_out_at.value_or(0) ==
          Approx(166).margin(12));
}

TEST_CASE("locks that are rolled back do not count, and session locks outlast a commit") {
    const auto locks = [](const std::string& steps) {
        const Workload workload = parse_workload(
            "format 1\ntable t_{1..50}\ntransaction x\n" + steps + "\ngroup g\nrun x", "w");
        return find_overflows(settings_of({{"design", "pg17"}}), workload).at(0).locks;
    };
    CHECK(locks("savepoint\nlock t_{1..30}\nrollback_to_savepoint\nlock t_{31..50}") == 30);
    CHECK(locks("lock t_{1..30} scope=session\ncommit\nlock t_{31..50}") == 50);
}

TEST_CASE("session locks that are never released take away the all-clear") {
    const auto leaks = [](const std::string& steps) {
        const Workload workload =
            parse_workload("format 1\ntransaction x\n" + steps + "\ngroup g\nrun x", "w");
        const bool found = find_lock_table_limit(Settings{}, workload).leaks;
        CHECK(cautions_about(workload).size() == (found ? 1 : 0));
        return found;
    };
    const std::string take = "lock advisory 1..1000 scope=session mode=share\n";
    CHECK(leaks(take));
    CHECK(leaks(take + take + "un" + take));
    CHECK(leaks(take + "draw_key\nun" + take));
    CHECK(!leaks(take + "commit\nun" + take));
    CHECK(!leaks("lock advisory 1 scope=session\ndraw_key\nunlock advisory 1 scope=session"));
    CHECK(!leaks("lock advisory 1..1000"));
    CHECK(!leaks("lock advisory 1 scope=session"));
}

TEST_CASE("overflow under several keys hardly depends on the seed") {
    const Settings settings = settings_of(
        {{"partitions", "100"}, {"keys", "20"}, {"seed", GENERATE("1", "2", "3", "4", "5", "6")}});
    CHECK(find_overflows(settings, load_workload(settings)).at(0).overflows ==
          Approx(12).margin(1));
}

TEST_CASE("a partitioned index goes whole, or not at all") {
    Workload workload = parse_workload(R"(format 1
partitioned_table t
partitioned_index by_id parent=t
partitioned_index by_day parent=t
table t_{1..2} parent=t pages=1
index by_id_{1..2} parent=t_{1..2} part_of=by_id pages=1
index by_day_{1..2} parent=t_{1..2} part_of=by_day pages=1
transaction find
    lock by_id
    lock by_day
    lock by_id_{1..2}
    lock by_day_{1..2}
    read by_id_1
    read t_2
group app
    run find
)",
                                       "w");
    CHECK(parse_workload(write_workload(workload), "w") == workload);
    CHECK(unscanned_indexes(workload).size() == 2);
    Workload keyed = workload;
    keyed.relations.update(keyed.relations.at(2).oid,
                           [](Relation& index) { index.name = "t_pkey"; });
    CHECK(unscanned_indexes(keyed).empty());
    index_change(workload).adapts.at(0)(workload);
    CHECK(locks_in(workload.transactions[0]) == 3);
}

TEST_CASE("a file of format 1 keeps what its capture knew") {
    const auto described = [](const std::string& description) {
        return parse_workload("format 1\ndescription '" + description +
                                  "'\ntransaction a\ntransaction b\ngroup g\nrun a",
                              "w");
    };
    CHECK(!described("incomplete_orders.workload").coverage);
    CHECK(!described("a, b, captured from PostgreSQL 17").coverage->is_in_doubt());
    const Workload bound = described("a, b, captured from PostgreSQL 17; upper bound: b");
    CHECK(bound.coverage->is_in_doubt());
    CHECK(!bound.transactions[0].upper_bound);
    CHECK(bound.transactions[1].upper_bound);
}

TEST_CASE("what was not seen comes first, and takes away confidence or the whole prediction") {
    const auto advice_with = [](const std::string& coverage, const std::string& step = "") {
        return advise_on(coverage + "\ntable t\ntransaction x\nlock t\n" + step +
                         "\ncompute time=1ms\ngroup g clients=2\nrun x");
    };
    const Advice whole = advice_with("coverage calls=1 time=1");
    CHECK(whole.is_confident());
    CHECK(whole.bottleneck() == "none");

    for (const Advice& part : {advice_with("coverage calls=0.9 time=1"),
                               advice_with("coverage calls=1 time=1\nmissing no_counts pages"),
                               advice_with("", "lock t mode=row_exclusive")}) {
        CHECK(!part.is_confident());
        CHECK(part.bottleneck() == "unknown");
        CHECK(render_text(part).starts_with("Coverage: "));
    }
    for (const char* coverage : {"coverage calls=0.06 time=0.6", "missing waiting rows"}) {
        const Advice little = advice_with(coverage);
        CHECK(little.remedies.empty());
        CHECK_THAT(render_json(little), ContainsSubstring(R"("tps":null)"));
    }
}

TEST_CASE("an upper bound is not an outage, though a real count of as many locks is") {
    const auto advice_with = [](const std::string& mark) {
        return advise_on("partitioned_table e\ntable e_{1..3000} parent=e\ntransaction feed " +
                         mark +
                         "\nlock e\nlock e_{1..3000}\nsleep 50ms\ngroup g clients=16\n"
                         "run feed");
    };
    CHECK(advice_with("").bottleneck() == "lock_table");
    const Advice bound = advice_with("upper_bound");
    CHECK(bound.bottleneck() != "lock_table");
    CHECK(!bound.lock_table.runs_out_at);
}

TEST_CASE(
    "clients that idle inside transactions leave headroom, though there is one for each vCPU") {
    const Advice advice =
        advise_on("transaction x\ncompute time=100us\nsleep 20ms\ngroup g clients=4\nrun x", "0");
    CHECK(advice.headroom == Approx(2).epsilon(0.05));
}

TEST_CASE("the cure has room on a server whose lock table has run out before") {
    const Workload readers = parse_workload(
        "format 2\ntable t_{1..2900}\ntransaction x\nlock t_{1..2900}\ngroup g clients=20\nrun x",
        "w");
    const LockTableLimit limit = find_lock_table_limit(
        settings_of({{"design", "pg17"}, {"max_connections", "200"}}), readers);
    // Measured on PostgreSQL 17.
    CHECK(limit.runs_out_at == 20u);
    CHECK(limit.runs_out_again_at == 9u);
    CHECK(limit.cure == 256u);
}

TEST_CASE("19 gets twice the locks, and no value is below the present one") {
    const Advice advice = advise({settings_of({{"workload", "star"},
                                               {"design", "pg17"},
                                               {"max_locks_per_transaction", "1024"},
                                               {"transactions", "3"}}),
                                  load_machine("i5-4c")});
    const Remedy* upgrade = find(advice.will_not_help, {"pg19"});
    if (upgrade == nullptr) upgrade = find(advice.remedies, {"pg19"});
    REQUIRE(upgrade != nullptr);
    CHECK(upgrade->statements == Keys{"ALTER SYSTEM SET max_locks_per_transaction = 2048;"});
    CHECK(advice.max_locks_for_fast_path() == 1024u);
}

TEST_CASE("the manual's example gets the same remedies from any seed", "[published]") {
    const auto ranking = [](const char* seed, const char* clients) {
        const Advice advice =
            advise({settings_of({{"workload_file", PGCONTEND_SOURCE_DIR "/conf/orders.workload"},
                                 {"design", "pg17"},
                                 {"clients", clients},
                                 {"seed", seed}}),
                    load_machine("intel:vcpus=64")});
        std::vector<Keys> keys;
        for (const Remedy& remedy : advice.remedies)
            keys.push_back(remedy.keys);
        return keys;
    };
    CHECK(ranking("1", "200") == ranking("7", "201"));
}

TEST_CASE("an index is unscanned only if its table was read without it") {
    Workload workload = orders();
    Keys names;
    for (const std::uint32_t index : unscanned_indexes(workload))
        names.push_back(workload.relations[index].name);
    CHECK(names == Keys{"by_day_1", "by_day_2", "by_day_3"});
    index_change(workload).adapts.at(0)(workload);
    CHECK(locks_in(workload.transactions[0]) == 10);
    CHECK(std::abs(workload.mean_weight() - 17) < 1e-9);
}

TEST_CASE("partitions go with their indexes and their part of planning") {
    Workload halved = orders();
    halve_partitions(halved);
    CHECK(locks_in(halved.transactions[0]) == 7);
    Workload pruned = orders();
    prune_partitions(pruned);
    CHECK(locks_in(pruned.transactions[0]) == 4);
    CHECK(std::abs(pruned.mean_weight() - 11) < 1e-9);
}

TEST_CASE("preparing is estimated only where the planner prunes nothing") {
    Workload workload = orders();
    skip_planning(workload);
    CHECK(workload.mean_weight() == 7);
    CHECK(locks_in(workload.transactions[0]) == 8);

    Workload pruned = orders();
    prune_partitions(pruned);
    workload = pruned;
    skip_planning(workload);
    CHECK(workload == pruned);
}

TEST_CASE("a mix can switch between the two plans that were kept") {
    Workload workload = orders();
    REQUIRE(has_both_plans(workload));
    use_generic_plans(workload);
    CHECK(transaction_shares(workload) == std::vector<double>{0, 1});
    use_custom_plans(workload);
    CHECK(transaction_shares(workload) == std::vector<double>{1, 0});
}

TEST_CASE("making a generic plan prunes nothing, and stops once plans are custom") {
    Workload workload = orders();
    workload.transactions.push_back(
        {"find again", workload.transactions[0].steps, PlanKind::replanned, "find"});
    workload.groups[0].mix = {{1, 3}, {2, 1}};
    prune_partitions(workload);
    CHECK(locks_in(workload.transactions[2]) == 13);
    use_custom_plans(workload);
    CHECK(transaction_shares(workload) == std::vector<double>{1, 0, 0});
}

TEST_CASE("a name in a statement stays a name") {
    CHECK(sql::quote_identifier("a.B") == R"("a.B")");
    CHECK(sql::quote_identifier(R"(x"; DROP TABLE t; --)") == R"("x""; DROP TABLE t; --")");
    CHECK(sql::quote_identifier("a\\\n") == R"(U&"a\005C\000A")");
}

namespace {

// Sixteen clients run `steps` on the tables `a` and `b`.
Advice advise_on_writes(const std::string& steps, const char* flush_time = "100us") {
    std::vector<Assignment> given{{"workload_file", "w", "--set"}, {"time", "20", "--set"}};
    given[0].content = std::make_shared<std::string>(
        "format 2\ntable a pages=1 rows=1\ntable b pages=1 rows=4\ntransaction write\n"
        "compute time=50us\n" +
        steps + "\ngroup g clients=16\nrun write");
    if (flush_time != nullptr) given.push_back({"commit_flush_time", flush_time, "--set"});
    return advise({resolve(given), load_machine("xeon-16c")});
}

}

TEST_CASE("the hot row is named, though most of the waiting is for rows that its waiters hold") {
    const Advice advice = advise_on_writes("row update b\nrow update a\nsleep 20ms idle");
    CHECK(advice.bottleneck() == "row_locks");
    CHECK(advice.now.hot_rows.at(0).table == "b");
    CHECK(advice.hot_rows.value().table == "a");
    CHECK(advice.capacity < 50);
    CHECK(advice.is_confident());
    for (const char* key : {"hot_row_last", "shorter_hold", "spread_counter"})
        CHECK(find(advice.remedies, {key}) != nullptr);
}

TEST_CASE("each kind of wait for rows gets its own remedy") {
    for (const auto& [steps, key] : std::vector<std::pair<std::string, std::string>>{
             {"row dequeue a\nsleep 20ms idle", "skip_locked"},
             {"row update b\nsleep 20ms idle\ndraw_key\nrow lock b", "lock_order"}}) {
        const Advice advice = advise_on_writes(steps);
        CHECK(advice.bottleneck() == "row_locks");
        CHECK(advice.remedies.at(0).keys.at(0) == key);
    }
    // Halving the hold does at least as much here, so the weaker mode need not lead.
    const Advice shared =
        advise_on_writes("row lock a mode=key_share\nsleep 100ms idle\ncommit\nrow lock a");
    CHECK(shared.bottleneck() == "row_locks");
    CHECK(find(shared.remedies, {"no_key_update"}) != nullptr);
}

TEST_CASE("an occasional job keeps its rate while the rest run flat out") {
    std::vector<Assignment> given{{"workload_file", "w", "--set"}};
    given[0].content = std::make_shared<std::string>(
        "format 2\ntable a\ntransaction query\nlock a\nsleep 4ms idle\ncompute time=10us\n"
        "transaction job\nlock a mode=access_exclusive\nsleep 200ms idle\n"
        "group app clients=8 rate=500\nrun query\ngroup jobs rate=0.2\nrun job");
    const Advice advice = advise({resolve(given), load_machine("xeon-16c")});
    CHECK(advice.headroom == Approx(8 / 0.004 * 0.96 / 500).epsilon(0.1));
}

TEST_CASE("a slow commit is named, and an unknown flush time that matters leaves doubt") {
    const Advice slow = advise_on_writes("row insert a\nsleep 20ms idle", "50ms");
    CHECK(slow.bottleneck() == "commit");
    CHECK(slow.remedies.at(0).keys == Keys{"synchronous_commit"});
    CHECK(!advise_on_writes("row update a\nsleep 10ms idle", nullptr).is_confident());
    CHECK(advise_on_writes("row update a\nsleep 100ms idle", nullptr).is_confident());
}

TEST_CASE("overflowed subtransactions leave doubt, since their cache is not simulated") {
    const Advice advice = advise_on_writes(
        "for 1..65\nsavepoint\nrow insert a\nrelease_savepoint\nend\nsleep 5s idle");
    CHECK(!advice.is_confident());
    CHECK_THAT(render_text(advice), ContainsSubstring("SubtransSLRU"));
}
