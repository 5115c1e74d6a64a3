#include "pgcontend/config/load.hpp"
#include "pgcontend/workload/lock_order.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "support/catch.hpp"

#include <filesystem>
#include <random>

using namespace pgcontend;
using namespace std::chrono_literals;

namespace {

const std::string conf_directory = PGCONTEND_SOURCE_DIR "/conf";

Workload parse(const std::string& text) {
    return parse_workload(text, "w");
}

// Its own lines start at 4.
std::string with_steps(const std::string& lines) {
    return "format 1\ntable t{1..3} pages=10\ntransaction x\n" + lines + "\ngroup g\nrun x\n";
}

Workload mixed(const std::vector<std::string>& options) {
    auto assignments = read_conf(conf_directory + "/mixed.conf");
    for (const auto& option : options)
        assignments.push_back(parse_assignment(option));
    return load_workload(resolve(assignments));
}

const std::string every_step = with_steps(R"(
    draw_key
    lock t2
    lock relation t1 among=3 mode=share_row_exclusive scope=session nowait
    unlock t1 among=3 mode="SHARE ROW EXCLUSIVE" scope=session
    lock page t3 2..4
    lock object 1247 20000 mode=AccessExclusiveLock
    lock advisory -5..4
    lock transaction
    await_transactions
    savepoint
    read t1
    savepoint
    read t2 among=2 blocks=3..9 pick=random keys=0.25..1.5 outside=clamp write hold
    unpin
    rollback_to_savepoint
    release_savepoint
    commit
    compute planning weight=2.5 time=3us
    sleep 1.5ms)");

}

TEST_CASE("A file can give every kind of step") {
    using enum LockTagType;
    const LockTarget any_table{relation, {0, 3}};
    const std::vector<Step> expected{
        step::DrawKey{},
        step::Lock{{relation, {1, 1}}},
        step::Lock{any_table, LockMode::share_row_exclusive, LockScope::session, true},
        step::Unlock{any_table, LockMode::share_row_exclusive, LockScope::session},
        step::Lock{{page, {2, 1}, 0, 2, 3}, LockMode::exclusive},
        step::Lock{{object, {}, 1247, 20000}, LockMode::access_exclusive},
        step::Lock{{advisory, {}, 0, std::uint64_t(-5), 10}, LockMode::exclusive},
        step::Lock{{transaction, {}}, LockMode::exclusive},
        step::AwaitTransactions{},
        step::Savepoint{},
        step::Read{{0, 1}, 0, 10},
        step::Savepoint{},
        step::Read{{1, 2},
                   3,
                   7,
                   step::Read::Pick::random,
                   0.25,
                   1.5,
                   step::Read::Outside::clamp,
                   true,
                   true},
        step::Unpin{},
        step::RollbackToSavepoint{},
        step::ReleaseSavepoint{},
        step::Commit{},
        step::Compute{step::Compute::Kind::planning, 2.5, 3us},
        step::Sleep{1500us},
    };
    const auto workload = parse(every_step);
    CHECK(workload.transactions.at(0).steps == expected);
    CHECK(parse(write_workload(workload)) == workload);
}

TEST_CASE("Ranges advance together, and loops keep their lines in order") {
    const auto workload = parse(R"(format 1
        table "été "{1..2} oid=100 stride=4 parent=top pages=1
        index i{7..8} oid=101 stride=4 parent="été "{1..2}
        partitioned_table top
        table pg_database oid=1262 shared
        transaction x
            for 2..1
                lock "été "{}
                lock i{7..8}
            end
        group g clients=3 rate=2.5 start=0
            run x weight=3
        group idle clients=9)");
    CHECK(std::vector(workload.relations.begin(), workload.relations.end()) ==
          std::vector<Relation>{
              {"été 1", 100, RelationKind::table, 16384, 1},
              {"été 2", 104, RelationKind::table, 16384, 1},
              {"i7", 101, RelationKind::index, 100},
              {"i8", 105, RelationKind::index, 104},
              {"top", 16384, RelationKind::partitioned_table},
              {"pg_database", 1262, RelationKind::table, 0, 0, true},
          });
    std::vector<std::uint32_t> order;
    for (const auto& step : workload.transactions.at(0).steps)
        order.push_back(std::get<step::Lock>(step).target.relation.first);
    CHECK(order == std::vector<std::uint32_t>{1, 2, 3, 0, 2, 3});
    CHECK(workload.groups ==
          std::vector<ClientGroup>{{"g", 3, {{0, 3}}, 2.5, {}, 0s}, {"idle", 9, {}, 0, {}, {}}});
    CHECK(parse(write_workload(workload)) == workload);
}

TEST_CASE("A file reads the same however it was saved") {
    CHECK(parse("\xef\xbb\xbf# Title\r\n\r\nFORMAT = 1;\r\nTable\tt{1..3}, Pages = 10 ; # ten\r\n"
                "TRANSACTION 'x'\r\n\xc2\xa0READ t1 Pick=ALL, WRITE=on\r\nGROUP g\r\nRun x;") ==
          parse(with_steps("read t1 pick=all write")));
}

TEST_CASE("Any name survives writing and reading") {
    std::vector<std::string> names{"page", "transaction", "hold", "shared",
                                   "end",  "t{1..2}",     "a=b"};
    std::mt19937 random(1);
    const std::string alphabet = "a1 \"'\\#={},.\n\r\t\x7f\xc2\xa0";
    while (names.size() < 300) {
        auto& name = names.emplace_back();
        for (auto length = 1 + random() % 8; length > 0; --length)
            name += alphabet[random() % alphabet.size()];
    }
    for (const auto& name : names) {
        auto workload = parse(every_step);
        workload.description = workload.groups[0].name = workload.transactions[0].name = name;
        Catalog& catalog = workload.relations;
        catalog.update(catalog[1].oid, [&](Relation& second) { second.name = name; });
        catalog.update(catalog[0].oid, [&](Relation& first) { first.parent = catalog[1].oid; });
        INFO(name);
        CHECK(parse(write_workload(workload)) == workload);
    }
}

TEST_CASE("A workload that could not be read back is not written") {
    auto workload = parse(every_step);
    Catalog& catalog = workload.relations;
    catalog.update(catalog[1].oid, [](Relation& second) { second.name = "t1"; });
    CHECK_THROWS_WITH(write_workload(workload), ContainsSubstring("already declared"));
    catalog.update(catalog[1].oid, [](Relation& second) { second.parent = 7; });
    CHECK_THROWS_WITH(write_workload(workload), ContainsSubstring("not among the relations"));
}

TEST_CASE("A mistake is refused with its line and a remedy") {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"lokc t1", R"(w:4: unknown keyword "lokc"; did you mean "lock"?)"},
        {"table orders\nlock ordres", R"(w:5: unknown relation "ordres"; did you mean "orders"?)"},
        {"lock t1 mdoe=share", R"(w:4: unknown option "mdoe"; did you mean "mode"?)"},
        {"compute time=1,5ms", R"(w:4: time: "1,5ms" has a comma)"},
        {"sleep 1,5ms", R"(w:4: "1,5ms" has a comma)"},
        {"lock t1 no_wait", R"(did you mean "nowait"?)"},
        {"lock t1 mode share", "w:4: write mode=VALUE"},
        {"lock t1 mode=share mode=share", "w:4: mode is given twice"},
        {"lock t1 scope=sesion", R"(w:4: scope: unknown value "sesion"; did you mean "session"?)"},
        {"lock t2 among=3", "w:4: among=3 needs"},
        {"lock", "w:4: lock needs a relation's name"},
        {"lock transaction scope=session", "w:4: a transaction's id"},
        {"lock advisory 9..1", "runs backwards"},
        {"lock advisory -9223372036854775808..9223372036854775807", "narrow it"},
        {"lock page t1 10", "w:4: block 10 is beyond \"t1\""},
        {"read t1 blocks=5..10", "w:4: block 10 is beyond \"t1\""},
        {"table t4 pages=2\nread t1 among=4 blocks=2", "w:5: block 2 is beyond \"t4\""},
        {"table e\nread e", "w:5: \"e\" has no pages"},
        {"read t1 keys=0.5", "w:4: keys needs a rising range"},
        {"read t1 hold\nunpin count=2", "w:5: unpin drops 2 with 1 held"},
        {"read t1 hold\ncommit\nunpin", "w:6: unpin drops 1 with 0 held"},
        {"savepoint\nlock t1", "w:4: this savepoint is still open"},
        {"savepoint\ncommit\nrelease_savepoint", "w:4: this savepoint is still open"},
        {"rollback_to_savepoint", "w:4: rollback_to_savepoint has no open savepoint"},
        {"for 1..1001\nsavepoint\nend", "w:5: savepoints nest over 1000 deep"},
        {"sleep 5", "w:4: \"5\" needs a unit"},
        {"sleep 2d", "w:4: \"2d\" is out of range"},
        {"compute", "w:4: compute needs weight"},
        {"compute weight=-1", "w:4: weight: \"-1\" is out of range"},
        {"table t2", "w:4: relation \"t2\" is already declared on line 2"},
        {"table u oid=16385", "w:4: OID 16385 already belongs to \"t2\" on line 2"},
        {"table u{1..2} oid=4294967295", "w:4: the OIDs pass"},
        {"table u parent=nobody", "w:4: unknown relation \"nobody\""},
        {"table u parent=v\ntable v parent=u", "w:4: the parents of \"u\" form a circle"},
        {"index i\ntable u parent=i", "w:5: the parent \"i\" is an index"},
        {"table my table", "in quotes"},
        {"table \"open", "w:4: a quote is left open"},
        {"table \"a\\qb\"", "w:4: unknown escape"},
        {"table =", "w:4: \"table\" needs a value"},
        {"table " + std::string(256, 'x'), "w:4: give the relation a name of 1 to 255 bytes"},
        {"table u\nindex i part_of=u", "w:5: \"u\" is no partitioned_index"},
        {"table u{1..2} parent=t{1..3}", "w:4: ranges of 2 and 3 numbers"},
        {"table u{1..4000000000}", "w:4: the file expands to more than"},
        {"for 1..100000\nlock advisory {1..100000}\nend", "w:5: the file expands to more than"},
        {"for 1..4\nlock t{}\nend", "w:5: unknown relation \"t4\""},
        {"for 1..2\nfor 1..2", "w:5: loops do not nest"},
        {"for 1..2", "w:4: this loop is left open"},
        {"end", "w:4: `end` has no `for`"},
        {"lock t{}", "w:4: {} stands for a loop's number"},
        {"run x", "w:4: put `run` under `group NAME`"},
        {"group h\nlock t1", "w:5: lock is a step"},
        {"group h\nrun y", "w:5: unknown transaction \"y\""},
        {"group h\nrun x weight=0", "w:5: weight: \"0\" is out of range"},
        {"group h rate=1 think=1s", "w:4: rate and think"},
        {"group h{1..65}", "w:4: more than 64 groups"},
        {"group h{1..2} clients=60000", "w:4: the groups have over 100000 clients"},
    };
    for (const auto& [lines, message] : mistakes) {
        INFO(lines);
        CHECK_THROWS_WITH(parse(with_steps(lines)), ContainsSubstring(message));
    }
    CHECK_THROWS_WITH(parse(""), ContainsSubstring("w: the file is empty"));
    CHECK_THROWS_WITH(parse("Title\nformat 1"), ContainsSubstring("w:1: a workload file begins"));
    CHECK_THROWS_WITH(parse("format 3"), ContainsSubstring("reads formats up to 2, not 3"));
    CHECK_THROWS_WITH(parse("format 1\ngroup g"), ContainsSubstring("no client runs anything"));
}

TEST_CASE("A damaged file is either understood or refused as input") {
    std::mt19937 random(2);
    const std::string alphabet = "019 .-\"'\\#={},\nx";
    int refused = 0;
    for (int attempt = 0; attempt < 2000; ++attempt) {
        auto text = every_step;
        text[random() % text.size()] = alphabet[random() % alphabet.size()];
        Workload workload;
        try {
            workload = parse(text);
        } catch (const InputError&) {
            ++refused;
            continue;
        }
        INFO(text);
        REQUIRE(parse(write_workload(workload)) == workload);
    }
    CHECK(refused > 1000);
}

TEST_CASE("clients is shared among a file's working groups, and idle ones keep their size") {
    const auto sizes = [](const std::vector<std::string>& options) {
        std::vector<std::uint32_t> clients;
        for (const auto& group : mixed(options).groups)
            clients.push_back(group.clients);
        return clients;
    };
    using Sizes = std::vector<std::uint32_t>;
    CHECK(sizes({}) == Sizes{16, 2, 30});
    CHECK(sizes({"clients=18"}) == Sizes{16, 2, 30});
    CHECK(sizes({"clients=900"}) == Sizes{800, 100, 30});
    CHECK(sizes({"clients=2"}) == Sizes{1, 1, 30});
    CHECK_THROWS_WITH(sizes({"clients=1"}), ContainsSubstring("use at least 2"));
}

TEST_CASE("rate replaces the pace of every working group") {
    const auto groups = mixed({"rate=900"}).groups;
    CHECK(groups[0].rate == 800);
    CHECK(groups[0].think_time == 0s);
    CHECK(groups[1].rate == 100);
    CHECK(groups[2].rate == 0);
    CHECK(mixed({}).groups[1].rate == 50);
}

TEST_CASE("The mean weight counts each group by its pace") {
    // 16 readers think for 1 ms and work for another; the reports have a rate.
    CHECK(mixed({"work_per_transaction=1ms"}).mean_weight() ==
          Approx((8000 * 18 + 50 * (14 + 200 * 10)) / 8050.0));
    CHECK(mixed({"rate=900"}).mean_weight() == Approx((16 * 18 + 2 * (14 + 200 * 10)) / 18.0));
}

TEST_CASE("ddl_share is refused with a workload file") {
    CHECK_THROWS_WITH(mixed({"ddl_share=0.1"}), ContainsSubstring("only to built-in"));
}

TEST_CASE("Every example in conf loads") {
    int examples = 0;
    for (const auto& entry : std::filesystem::directory_iterator(conf_directory)) {
        if (entry.path().extension() != ".conf") continue;
        INFO(entry.path());
        CHECK_NOTHROW(load_workload(resolve(read_conf(entry.path()))));
        ++examples;
    }
    CHECK(examples >= 10);
}

TEST_CASE("Only transactions that can take conflicting locks in two orders may deadlock") {
    const auto may = [](const std::string& first, const std::string& second = "") {
        return may_deadlock(parse_workload("format 2\ntable t{1..3}\ntransaction x\n" + first +
                                               "\ntransaction y\n" + second +
                                               "\ngroup g\nrun x\nrun y",
                                           "w"));
    };
    const std::string strong = " mode=access_exclusive\n";
    CHECK_FALSE(may("lock t1\nlock t2", "lock t2\nlock t1"));
    CHECK_FALSE(may("lock t3\nlock t1", "lock t3" + strong + "lock t1" + strong));
    CHECK_FALSE(may("lock t1 among=3", "lock t{1..3}" + strong));
    CHECK_FALSE(may("lock advisory 1..9\ncommit\ndraw_key\nlock advisory 1..9"));
    CHECK(may("lock t1\nlock t3", "lock t3" + strong + "lock t1" + strong));
    CHECK(may("lock t1\nlock t1" + strong));
    CHECK(may("lock advisory 1..9\ndraw_key\nlock advisory 1..9"));
}
