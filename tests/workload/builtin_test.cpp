#include "pgcontend/config/load.hpp"
#include "pgcontend/config/no_effect.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "support/catch.hpp"
#include "support/csv.hpp"

#include <algorithm>
#include <set>

using namespace pgcontend;

namespace {

// From "KEY=VALUE KEY=VALUE".
Settings settings_of(const std::string& text) {
    std::vector<Assignment> assignments;
    std::istringstream words(text);
    for (std::string word; words >> word;)
        assignments.push_back(parse_assignment(word));
    return resolve(assignments);
}

Workload load(const std::string& text) {
    return load_workload(settings_of(text));
}

// What one transaction does when all its keys are `key`.
struct Trace {
    std::vector<Oid> requests;
    std::vector<Oid> locks; // Distinct, in the order in which they are taken.
    std::size_t object_locks = 0;
    std::size_t pages = 0;

    explicit Trace(const Workload& workload, double key = 0.37, std::size_t transaction = 0) {
        std::set<Oid> held;
        for (const auto& step : workload.transactions.at(transaction).steps) {
            if (const auto* lock = std::get_if<step::Lock>(&step)) {
                if (lock->target.type == LockTagType::object) ++object_locks;
                if (lock->target.type != LockTagType::relation) continue;
                const auto [first, count] = lock->target.relation;
                requests.push_back(workload.relations.at(first + std::size_t(key * count)).oid);
                if (held.insert(requests.back()).second) locks.push_back(requests.back());
            } else if (const auto* read = std::get_if<step::Read>(&step)) {
                const bool inside = key >= read->low_key && key < read->high_key;
                if (inside || read->outside == step::Read::Outside::clamp)
                    pages += read->pick == step::Read::Pick::all ? read->block_count : 1;
            }
        }
    }

    int fastpath_locks(std::uint32_t groups) const {
        std::vector<int> used(groups);
        int placed = 0;
        for (const std::uint64_t oid : locks)
            placed += ++used[oid * 49157 % groups] <= 16;
        return placed;
    }
};

// Less the first OID, as the lists below are.
std::vector<Oid> from_zero(std::vector<Oid> oids) {
    for (auto& oid : oids)
        oid -= Settings().first_oid;
    return oids;
}

std::vector<Oid> oids(const std::string& settings) {
    std::vector<Oid> all;
    for (const auto& relation : load(settings).relations)
        all.push_back(relation.oid);
    return from_zero(all);
}

std::vector<Oid> requests(const std::string& settings) {
    return from_zero(Trace(load(settings)).requests);
}

std::size_t locks(const std::string& settings) {
    return Trace(load(settings)).locks.size();
}

std::uint32_t pages(const std::string& settings, const std::string& name) {
    const auto relations = load(settings).relations;
    const auto relation = std::ranges::find(relations, name, &Relation::name);
    REQUIRE(relation != relations.end());
    return relation->pages;
}

using Oids = std::vector<Oid>;

}

TEST_CASE("Locks, fast-path locks and page reads match every measurement of PostgreSQL") {
    for (auto row : read_csv("lock-counts.csv")) {
        const auto& name = row["workload"];
        const std::string size = name == "star"    ? "dimensions"
                                 : name == "index" ? "indexes"
                                                   : "partitions";
        const auto text = "design=pg" + row["version"] + " workload=" + name + " " + size + "=" +
                          row["size"] + " protocol=" + row["protocol"] +
                          " scale=" + (name == "star" || name == "count" ? "1" : "10");
        const auto slots =
            row["version"] == "17" ? 16 : std::stoi(row["max_locks_per_transaction"]);
        INFO(text << ", " << slots << " slots");

        const Trace trace(load(text));
        CHECK(trace.locks.size() == std::stoul(row["relation_locks"]));
        CHECK(trace.fastpath_locks(slots / 16) == std::stoi(row["fastpath_locks"]));
        // Only hashing is approximate: which of count's partitions are empty.
        const double hits = std::stod(row["buffer_hits"]);
        CHECK(double(trace.pages) == Approx(hits).margin(name == "count" ? 0.03 * hits : 0));
    }
}

// The expected values below are from pg_class on PostgreSQL 17 and 18.
TEST_CASE("OIDs are spaced as PostgreSQL spaces them") {
    CHECK(oids("workload=join partitions=3 design=pg17") ==
          Oids{0, 3, 6, 9, 12, 15, 17, 19, 21, 23, 25, 26, 27, 28});
    CHECK(oids("workload=join partitions=3") ==
          Oids{0, 4, 8, 12, 16, 20, 22, 24, 26, 28, 30, 31, 32, 33});
    CHECK(oids("workload=star dimensions=2 design=pg17") == Oids{1, 5, 8, 12, 15, 19, 21, 22});
    CHECK(oids("workload=star dimensions=2") == Oids{1, 6, 9, 14, 17, 22, 24, 25});
    CHECK(oids("workload=index indexes=2") == Oids{1, 6, 8, 9});
    CHECK(oids("workload=count partitions=2") == Oids{0, 3, 6});
    CHECK(oids("workload=count first_oid=16484") == Oids{100});
}

TEST_CASE("Relations have PostgreSQL's sizes") {
    const auto measured = read_csv("buffer-hit-ratios.csv").front();
    CHECK(pages("scale=10", "pgbench_accounts") == std::stoul(measured.at("heap_pages")));
    CHECK(pages("scale=10", "pgbench_accounts_pkey") == std::stoul(measured.at("index_pages")));
    CHECK(pages("workload=join partitions=3", "pgbench_accounts_2") == 547);
    CHECK(pages("workload=join partitions=3", "pgbench_accounts_2_aid_parent_idx") == 94);
    CHECK(pages("workload=join", "pgbench_branches_pkey") == 2);
    CHECK(pages("workload=index", "wide") == 556);
    CHECK(pages("workload=index", "wide_pkey") == 30);
    CHECK(pages("workload=star", "dim1") == 5);
    CHECK(pages("workload=star", "dim1_pkey") == 5);
}

// The expected values are calls of LockAcquireExtended on PostgreSQL 18, seen in a debugger.
TEST_CASE("Locks are requested in PostgreSQL's order, repeats included") {
    CHECK(requests("partitions=1") == Oids{0, 14, 8, 16, 16});
    CHECK(requests("partitions=1 protocol=prepared") == Oids{0, 0, 8, 16});
    CHECK(requests("workload=join partitions=3") ==
          Oids{0, 4, 22, 30, 20, 8, 24, 31, 12, 26, 32, 16, 28, 33, 31, 32, 33});
    CHECK(requests("workload=join partitions=3 protocol=prepared") ==
          Oids{0, 4, 0, 4, 8, 12, 16, 31, 32, 33});
    CHECK(requests("workload=star dimensions=2") == Oids{1, 9, 17, 6, 24, 25, 14, 22, 6, 14, 22});
    CHECK(requests("workload=drop tables=2") == Oids{0, 3, 0, 3, 0, 3});
}

TEST_CASE("plan_cache_mode decides whether a prepared statement is planned") {
    const std::string generic = " protocol=prepared plan_cache_mode=force_generic_plan";
    const std::string custom = " protocol=prepared plan_cache_mode=force_custom_plan";
    CHECK(locks("partitions=100" + generic) == 102);
    CHECK(locks("partitions=100 plan_cache_mode=force_generic_plan") == 4);
    CHECK(locks("workload=join partitions=100" + custom) == 305);
    CHECK(load("workload=count" + custom).transactions ==
          load("workload=count" + generic).transactions);
}

TEST_CASE("With one branch, the join never uses its index") {
    CHECK(locks("workload=join partitions=100 protocol=prepared scale=1") == 202);
}

TEST_CASE("Release 15 does not lock a partitioned table's own indexes") {
    auto settings = settings_of("workload=join partitions=10");
    settings.release = 15;
    CHECK(Trace(load_workload(settings)).locks.size() == 33);
}

TEST_CASE("Each key of select is one more lookup") {
    CHECK(Trace(load("scale=10 keys=5")).pages == 20);
    CHECK(locks("keys=5") == 2);
}

TEST_CASE("The join finds one row, whatever the key") {
    const auto workload = load("workload=join partitions=7 scale=3 protocol=prepared");
    for (const double key : {0.0, 3.0 / 7, 0.5, 0.999999})
        CHECK(Trace(workload, key).pages == 7 * 2 + 1 + 1);
}

TEST_CASE("Weights follow one rule, and a reused plan has none for planning") {
    CHECK(load("workload=select protocol=prepared").mean_weight() == 14 + 2 * 2);
    CHECK(load("workload=index indexes=100").mean_weight() == 14 + 102 * 4 + 2 * 2);
    CHECK(load("workload=join partitions=10").mean_weight() == 14 + 35 * 4 + 21 * 2);
}

TEST_CASE("dump locks each table, and drop also its two types") {
    CHECK(locks("workload=dump tables=500") == 500);
    const Trace drop(load("workload=drop tables=500"));
    CHECK(drop.locks.size() == 500);
    CHECK(drop.object_locks == 1000);
}

TEST_CASE("drop locks every index, once it has all the tables") {
    const Trace drop(load("workload=drop tables=4200 indexes=3"));
    CHECK(drop.locks.size() + drop.object_locks == 25'200);
    CHECK(from_zero(Trace(load("workload=drop tables=2 indexes=2")).locks) ==
          Oids{0, 3, 6, 7, 8, 9});
    CHECK_THROWS_WITH(load("workload=drop tables=1000000 indexes=10"),
                      ContainsSubstring("use fewer"));
}

TEST_CASE("A key is said to have no effect on a workload just when it has none") {
    const auto built = [](const Settings& settings) {
        Workload workload = load_workload(settings);
        workload.description.clear();
        return workload;
    };
    const std::string workload =
        GENERATE("select", "join", "star", "index", "count", "dump", "drop", "cursors", "nested");
    for (const std::string change :
         {"partitions=3", "dimensions=3", "indexes=3", "tables=3", "scale=3", "keys=3", "cursors=3",
          "nesting=2", "loops=3", "index_filtering=on", "protocol=prepared",
          "plan_cache_mode=force_custom_plan"}) {
        if (change == "partitions=3" && (workload == "cursors" || workload == "nested")) continue;
        std::string base = "indexes=1 workload=" + workload;
        if (change.starts_with("plan_cache_mode")) base += " protocol=prepared";
        const Assignment given = parse_assignment(change);
        const Settings changed = with(settings_of(base), given.key, given.value);
        const bool is_named = std::ranges::any_of(
            settings_without_effect(changed, RunKind::native), [&](const std::string& line) {
                return line.find(given.key, line.find(':')) != std::string::npos;
            });
        CAPTURE(workload, change);
        CHECK(is_named == (built(changed) == built(settings_of(base))));
    }
}

TEST_CASE("The DDL mix holds its lock on the table and every partition") {
    const auto workload = load("partitions=3 ddl_share=0.25 ddl_hold=7ms ddl_mode=share");
    CHECK(workload.groups.at(0).mix == std::vector<WeightedTransaction>{{0, 0.75}, {1, 0.25}});
    CHECK(from_zero(Trace(workload, 0, 1).locks) == Oids{0, 8, 12, 16});
    const auto& steps = workload.transactions.at(1).steps;
    CHECK(std::get<step::Lock>(steps.end()[-2]).mode == LockMode::share);
    CHECK(std::get<step::Sleep>(steps.back()).time == std::chrono::milliseconds(7));
    CHECK(load("ddl_share=1").groups.at(0).mix.size() == 1);
}

TEST_CASE("Steps grow in proportion to the relations") {
    const auto workload = load("workload=join partitions=10000");
    CHECK(Trace(workload).locks.size() == 30005);
    CHECK(workload.transactions.at(0).steps.size() < 7 * workload.relations.size());
}

TEST_CASE("A schema that PostgreSQL could not hold is refused") {
    CHECK_THROWS_WITH(load("workload=star dimensions=1000 scale=100000"),
                      ContainsSubstring("32 TB"));
    auto settings = settings_of("workload=dump");
    settings.first_oid = UINT32_MAX - 100;
    CHECK_THROWS_WITH(load_workload(settings), ContainsSubstring("first_oid"));
}

TEST_CASE("Every built-in passes the workload file's checks, and reads back equal") {
    for (const std::string name : {"select", "join", "star", "index", "count", "dump", "drop"}) {
        for (const std::string variant :
             {"", "partitions=1 protocol=prepared ddl_share=0.1 rate=12.5",
              "partitions=137 indexes=250 scale=7 keys=3 tables=1 clients=5"}) {
            INFO(name << " " << variant);
            const auto workload = load("workload=" + name + " " + variant);
            CHECK((parse_workload(write_workload(workload), "written") == workload));
        }
    }
    for (const std::string name : {"cursors", "cursors cursors=0", "nested", "nested loops=500"}) {
        INFO(name);
        const auto workload = load("workload=" + name);
        CHECK((parse_workload(write_workload(workload), "written") == workload));
    }
}
