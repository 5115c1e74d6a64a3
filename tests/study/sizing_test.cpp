#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/study/fastpath_sizes.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

#include <cmath>
#include <set>

using namespace pgcontend;
using Obstacle = FastPathSizing::Obstacle;

namespace {

FastPathSizing sizing_of(const Options& options) {
    const Settings settings = settings_from(options);
    return size_fast_path(settings, load_workload(settings));
}

// Locks each of `count` tables, `stride` OIDs apart, and computes after each.
Workload strided(std::uint32_t count, Oid stride) {
    Workload workload;
    auto& steps = workload.transactions.emplace_back().steps;
    for (std::uint32_t i = 0; i < count; ++i) {
        workload.relations.add({.name = "t", .oid = 16384 + i * stride});
        steps.emplace_back(step::Lock{.target = {.relation = {i}}});
        steps.emplace_back(step::Compute{.weight = 1});
    }
    workload.groups.push_back({.name = "all", .mix = {{0, 1}}, .start = {}});
    return workload;
}

struct OneBackend {
    explicit OneBackend(const Options& options)
        : rig(options), workload(load_workload(rig.cluster.settings())) {}

    Outcome execute() { return interpreter.execute(workload.transactions[0], random); }

    // The OIDs that a transaction of `tenant` holds locks on as it ends.
    std::set<Oid> locked_by(std::uint32_t tenant) {
        REQUIRE(interpreter.start(0.5, random, tenant));
        for (const Step& step : workload.transactions[0].steps)
            interpreter.advance(step);
        std::set<Oid> oids;
        for (const LockStatus& row : rig.cluster.lock_status()) {
            if (row.tag.type == LockTagType::relation) oids.insert(row.tag.relation_oid());
            if (row.tag.type == LockTagType::object) oids.insert(row.tag.field3);
        }
        interpreter.finish(Ending::commit);
        return oids;
    }

    Rig rig;
    Workload workload;
    Interpreter interpreter{rig.cluster, workload, rig.sessions[0]};
    BufferCounters& buffers = rig.sessions[0].counters.buffers;
    Random random{1};
};

}

TEST_CASE("The smallest value leaves no overflow, and one less does") {
    for (const Options& options :
         {Options{"workload=join", "partitions=100"}, Options{"workload=star", "dimensions=20"},
          Options{"workload=index", "indexes=200"}}) {
        const std::uint32_t smallest = sizing_of(options).smallest.value();
        const auto overflows = [&](std::uint32_t value) {
            const auto held =
                OneBackend(options + Options{"max_locks_per_transaction=" + std::to_string(value)})
                    .execute()
                    .locks;
            return held.relation_locks - held.fastpath_locks;
        };
        CHECK(overflows(smallest) == 0);
        CHECK(overflows(smallest - 1) > 0);
    }
    CHECK(sizing_of({"workload=index", "indexes=200"}).smallest == 129U);
    CHECK(sizing_of({}).smallest == 10U);
}

TEST_CASE("When no value is enough, the reason is given") {
    CHECK(sizing_of({"workload=count", "partitions=20", "design=pg17"}).obstacle ==
          Obstacle::fixed_size);
    CHECK(sizing_of({"workload=dump", "fastpath_groups=2"}).obstacle == Obstacle::fixed_size);
    CHECK(sizing_of({"fastpath=none"}).obstacle == Obstacle::no_fast_path);
    CHECK(sizing_of({"workload=dump", "tables=17000"}).obstacle == Obstacle::too_many_locks);

    const FastPathSizing crowded = size_fast_path({}, strided(17, 1024));
    CHECK(crowded.obstacle == Obstacle::crowded);
    CHECK(crowded.explanation.find("1024 apart") != std::string::npos);
    CHECK(!crowded.smallest);
}

TEST_CASE("Sampling pg_locks overrates the fast path, whose locks are held longest") {
    // Vondra's example: half the locks fit. While the nth is the last, min(n, 512) of n are fast.
    const FastPathSize size = size_fast_path({}, strided(1024, 1)).sizes.at(5);
    REQUIRE(size.max_locks_per_transaction == 512);
    CHECK(size.hit_ratio() == 0.5);
    CHECK(std::abs(size.sampled_ratio.value() - 0.75) < 0.002);
}

TEST_CASE("One rare key that overflows is found") {
    // Sixteen tables fill a group. The key picks one of 5,000 more, of which one shares it.
    Workload workload = strided(16, 1024);
    for (Oid i = 0; i < 5000; ++i)
        workload.relations.add({.name = "p", .oid = 102'400 + (i == 1234 ? 0 : 2 * i + 1)});
    workload.transactions[0].steps.emplace_back(step::Lock{.target = {.relation = {16, 5000}}});

    const FastPathSizing sizing = size_fast_path({}, workload);
    CHECK(sizing.exhaustive);
    CHECK(!sizing.smallest);
    CHECK(std::abs(sizing.sizes.back().overflows * 5000 - 1) < 1e-6);
    CHECK(!sizing_of({"partitions=100", "keys=500"}).exhaustive);
}

TEST_CASE("Tenants share no lock and no page, and add no steps") {
    for (const std::string name : {"join", "star", "drop"}) {
        const Options options{"workload=" + name, "partitions=100", "tables=10"};
        OneBackend backend(options + Options{"tenants=1000"});
        CHECK(backend.workload.transactions == load_workload(settings_from(options)).transactions);
        const std::set<Oid> first = backend.locked_by(0);
        const std::uint64_t reads = backend.buffers.reads;
        CHECK(*first.rbegin() < *backend.locked_by(1).begin());
        CHECK(backend.buffers.reads >= reads * 3 / 2);
        CHECK(backend.locked_by(999).size() == first.size());
    }
    CHECK_THROWS_AS(load_workload(settings_from({"partitions=10000", "tenants=1000000"})),
                    InputError);
}

TEST_CASE("The pool is warmed for each tenant that has a client") {
    const auto reads_of = [](std::uint32_t tenant) {
        OneBackend backend({"tenants=5", "clients=3"});
        backend.rig.cluster.prewarm(backend.workload);
        backend.locked_by(tenant);
        return backend.buffers.reads;
    };
    CHECK(reads_of(2) == 0);
    CHECK(reads_of(3) == 3);
}

TEST_CASE("Index filtering locks only the indexes that a condition can use") {
    const auto locks = [](const Options& options) {
        return OneBackend(options + Options{"index_filtering=on"}).execute().locks.relation_locks;
    };
    CHECK(locks({"workload=index", "indexes=100"}) == 2);
    CHECK(locks({"workload=join", "partitions=10"}) == 2 * 10 + 4);
    CHECK(locks({"workload=star", "dimensions=10"}) == 3 * 10 + 2);
}

TEST_CASE("Each cursor holds a pin of its own, while nested queries pin the same page again") {
    OneBackend cursors({"workload=cursors", "cursors=20"});
    CHECK(cursors.execute().buffer_accesses == 20 + 1640);
    CHECK(cursors.buffers.peak_pins == 21);

    OneBackend nested({"workload=nested", "loops=300", "nesting=4"});
    CHECK(nested.execute().buffer_accesses == 2 + 300 * 5 * 3);
    CHECK(nested.buffers.peak_pins == 1 + 5); // An order, and its account at each level.
    CHECK(nested.rig.cluster.is_idle());
}

// EXPLAIN (ANALYZE, BUFFERS) on PostgreSQL 18.
TEST_CASE("Three keys at scale 10 touch the 12 pages that PostgreSQL does") {
    CHECK(OneBackend({"keys=3", "scale=10", "protocol=prepared"}).execute().buffer_accesses == 12);
}
