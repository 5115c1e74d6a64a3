// What is particular to each fast path and each kind of lock table.

#include "pgcontend/config/input_error.hpp"
#include "support/catch.hpp"
#include "support/designs.hpp"
#include "support/scenario.hpp"

using namespace pgcontend;
using enum LockMode;
using enum LockResult;

namespace {

constexpr Oid first = 16384;

struct Relations {
    std::uint32_t count;
    Oid from = first;
    std::uint32_t stride = 1;
};

// Returns how many it locked before the first failure.
std::uint32_t lock_all(Scenario& s, Slot slot, Relations relations, LockMode mode = access_share) {
    std::uint32_t done = 0;
    s.act(slot, [&](LockManager& locks) {
        while (done < relations.count &&
               locks.acquire({LockTag::relation(relations.from + done * relations.stride), mode}) ==
                   granted)
            ++done;
    });
    REQUIRE(s.scheduler.run());
    return done;
}

std::ptrdiff_t fast_locks(Scenario& s, Slot slot) {
    return std::ranges::count_if(s.cluster().lock_status(), [&](const LockStatus& row) {
        return row.slot == slot && row.fastpath;
    });
}

std::ptrdiff_t fast_locks(const Options& design, Relations relations) {
    Scenario s(design);
    REQUIRE(lock_all(s, 0, relations) == relations.count);
    return fast_locks(s, 0);
}

std::uint32_t capacity(const Options& design) {
    Scenario s(design + Options{"fastpath=none"});
    const std::uint32_t locks = lock_all(s, 0, {1'000'000});
    CHECK(s.ends_clean());
    return locks;
}

LockMemory memory_of(const Options& design) {
    return Scenario(design).cluster().totals().lock_memory;
}

}

TEST_CASE("Each hash puts an OID in the group that its author's does") {
    const auto [design, oid, group] = GENERATE(table<std::string, Oid, std::size_t>({
        {"prototype", 16384, 1},
        {"prototype", 16385, 12},
        {"prototype", 16400, 49},
        {"pg18", 16384, 0},
        {"pg18", 16385, 5},
        {"pg18", 16400, 16},
    }));
    Scenario s({"design=" + design, "fastpath_groups=64"});
    s.lock(0, {LockTag::relation(oid), access_share});

    // The slots are the last "fast_path" region, and begin with backend 0's mode words.
    Cluster& cluster = s.cluster();
    const std::vector<Region> regions = Cluster::plan(cluster.settings(), cluster.population());
    const auto slots =
        std::ranges::find(regions.rbegin(), regions.rend(), "fast_path", &Region::name);
    const auto* const words = reinterpret_cast<const std::uint64_t*>(
        &static_cast<AnonymousCluster&>(cluster).memory()[slots->offset]);
    CHECK(words[group] != 0);
}

TEST_CASE("Each design holds as many locks as it has slots") {
    CHECK(fast_locks({"design=pg15"}, {3000}) == 16);
    CHECK(fast_locks({"design=prototype"}, {3000}) == 1024);
    CHECK(fast_locks({"design=pg19"}, {3000}) == 128);
    CHECK(fast_locks({"fastpath=hashed"}, {3000}) == 64);
    CHECK(fast_locks({"fastpath=shared", "fastpath_shared_groups=5"}, {3000}) == 80);
    CHECK(fast_locks({"fastpath=victim", "fastpath_shared_groups=5"}, {3000}) == 96);
    CHECK(fast_locks({"fastpath=shared", "max_connections=4"}, {4000}) == 40 * 64);
    CHECK(fast_locks({"fastpath=victim", "max_connections=4"}, {4000}) == 40 * 48 + 16);
}

TEST_CASE("A stride that crowds one group does not trouble hashed or shared slots") {
    const Relations strided{64, first, 64};
    CHECK(fast_locks({"fastpath=grouped"}, strided) == 16);
    CHECK(fast_locks({"fastpath=hashed"}, strided) == 64);
    CHECK(fast_locks({"fastpath=shared"}, strided) == 64);
}

TEST_CASE("A crowded pool leaves others nothing under shared, and their own slots under victim") {
    const auto [design, left] = GENERATE(table<std::string, int>({{"shared", 0}, {"victim", 16}}));
    Scenario s({"fastpath=" + design, "fastpath_shared_groups=2"});
    lock_all(s, 0, {500});
    lock_all(s, 1, {500});
    CHECK(fast_locks(s, 1) == left);
    s.end(0);
    lock_all(s, 1, {500, first + 500});
    CHECK(fast_locks(s, 1) == left + 32);
    CHECK(s.ends_clean());
}

TEST_CASE("A strong locker finds every weak lock, wherever it lies") {
    const Options design = GENERATE(from_range(lock_designs()));
    CAPTURE(design);
    Scenario s(design);
    constexpr std::uint32_t relations = 24;
    lock_all(s, 0, {relations});
    // The last relation's second mode may now land apart from its first.
    s.act(0, [](LockManager& locks) {
        locks.release(LockTag::relation(first), access_share, LockScope::transaction);
    });
    lock_all(s, 0, {relations - 1, first + relations - 1, UINT32_MAX}, row_exclusive);
    lock_all(s, 1, {relations});

    for (Oid oid = first + 1; oid < first + relations; ++oid) {
        const LockTag tag = LockTag::relation(oid);
        CHECK(s.lock(2, {.tag = tag, .mode = share, .nowait = true}) == not_available);
        CHECK(s.holds(0, tag, access_share));
        CHECK(s.holds(1, tag, access_share));
    }
    CHECK(fast_locks(s, 0) == 0);
    CHECK(s.ends_clean());
}

TEST_CASE("Backends that race for one shared group fill it without losing a lock") {
    Scenario s({"fastpath=shared", "fastpath_shared_groups=1"});
    for (Slot slot = 0; slot < 4; ++slot)
        s.scheduler.spawn([&s, slot] {
            for (Oid oid = first; oid < first + 10; ++oid)
                s.session(slot).locks.acquire({LockTag::relation(oid)});
        });
    REQUIRE(s.scheduler.run());
    const std::vector<LockStatus> rows = s.cluster().lock_status();
    CHECK(rows.size() == 40);
    CHECK(std::ranges::count(rows, true, &LockStatus::fastpath) == 16);
    CHECK(s.ends_clean());
}

TEST_CASE("The peak counts locks that go before commit, and none that are only inherited") {
    Scenario s({GENERATE(as<std::string>{}, "design=pg18", "fastpath=lock_free", "design=next")});
    const auto release = [&](Oid from, Oid to) {
        s.act(0, [=](LockManager& locks) {
            for (Oid oid = from; oid < to; ++oid)
                locks.release(LockTag::relation(oid), access_share);
        });
    };
    lock_all(s, 0, {40});
    release(first + 10, first + 40);
    s.end(0);
    CHECK(s.session(0).counters.locks.peak_held == 40);
    CHECK(s.session(0).locks.held() == 0);

    lock_all(s, 0, {38, first + 5});
    CHECK(s.session(0).locks.held() == 38);
    s.end(0);
    CHECK(s.session(0).counters.locks.peak_held == 40);
    CHECK(s.ends_clean());
}

TEST_CASE("The table's peak fill is seen although a savepoint is rolled back") {
    Scenario s({"design=pg17"});
    s.act(0, [](LockManager& locks) { locks.savepoint(); });
    lock_all(s, 0, {116});
    s.act(0, [](LockManager& locks) { locks.rollback_to_savepoint(); });
    s.end(0);
    CHECK(s.session(0).counters.locks.peak_fill.locks == 100);
}

TEST_CASE("Release 19's table holds exactly its nominal number of locks") {
    CHECK(capacity({"design=pg19"}) == 128 * 136);
    CHECK(capacity({"design=pg19", "max_locks_per_transaction=64"}) == 64 * 136);
}

TEST_CASE("A growing table takes memory only past its budget, and stops at its limit") {
    const Options growing{"lock_table=growing", "lock_table_growth_limit=8MB", "fastpath=none",
                          GENERATE("lock_partitions=16", "lock_partitions=5")};
    Scenario s(growing);
    const auto grown = [&] { return s.cluster().totals().lock_memory.grown; };
    lock_all(s, 0, {10'000});
    CHECK(grown() == 0);
    REQUIRE(lock_all(s, 0, {30'000}) == 30'000);
    CHECK(grown() > 3 << 20);
    CHECK(grown() < 6 << 20);

    // Each lock is still found after its buckets have doubled.
    REQUIRE(lock_all(s, 1, {2000, first, 15}) == 2000);
    CHECK(s.cluster().lock_table_fill().locks == 30'000);

    const std::uint32_t most = lock_all(s, 0, {1'000'000});
    CHECK(most < 50'000);
    CHECK(grown() == 8 << 20);
    s.end(0, Ending::abort);
    REQUIRE(s.scheduler.run());
    CHECK(lock_all(s, 0, {most}) == most);
    CHECK(s.ends_clean());
}

TEST_CASE("Memory is reported for each record and each backend") {
    const LockMemory usual = memory_of({});
    const LockMemory compact = memory_of({"lock_records=compact"});
    CHECK(usual.lock == 152);
    CHECK(usual.proclock == 64);
    CHECK(compact.lock == 128);
    CHECK(compact.proclock == 56);
    constexpr std::size_t saved_per_lock = (152 - 128) + 2 * (64 - 56);
    CHECK(compact.backend_lock_table + 64 * saved_per_lock <= usual.backend_lock_table);
    CHECK(usual.backend_fastpath == 4 * 72);
    CHECK(memory_of({"design=prototype"}).backend_fastpath == 4608);
    CHECK(memory_of({"fastpath=shared", "fastpath_shared_groups=306"}).backend_fastpath == 4 * 72);
    CHECK(memory_of({"fastpath=none"}).backend_fastpath == 0);
}

TEST_CASE("A key that tunes another design is refused, unless a preset set it") {
    for (const Options& senseless : std::vector<Options>{
             {"fastpath_slots=32"},
             {"fastpath_shared_groups=9"},
             {"fastpath=hashed", "fastpath_groups=2"},
             {"fastpath=shared", "fastpath_hash=prototype"},
             {"fastpath=shared", "fastpath_groups=2", "fastpath_shared_groups=9"},
             {"design=pg19", "lock_table_growth_limit=8MB"},
         })
        CHECK_THROWS_AS(settings_from(senseless), InputError);
    const Settings settings = settings_from({"design=prototype", "fastpath=linear"});
    CHECK(setting_text(settings, "fastpath_groups") == "1");
    CHECK(settings.lock_partitions == 64);
}
