// Who waits and who is granted, under every design.

#include "support/catch.hpp"
#include "support/designs.hpp"
#include "support/scenario.hpp"

using namespace pgcontend;
using enum LockMode;
using enum LockResult;

namespace {

constexpr LockTag orders = LockTag::relation(16384);
constexpr LockTag items = LockTag::relation(16390);
constexpr LockTag users = LockTag::relation(16395);
constexpr auto waits = std::nullopt;

LockRequest nowait(const LockTag& tag, LockMode mode) {
    return {.tag = tag, .mode = mode, .nowait = true};
}

}

#define FOR_EVERY_DESIGN(scenario)                                                                 \
    const Options design = GENERATE(from_range(lock_designs()));                                   \
    CAPTURE(design);                                                                               \
    Scenario scenario(design)

TEST_CASE("Modes conflict as in PostgreSQL's manual, and never within one backend") {
    FOR_EVERY_DESIGN(s);
    constexpr std::array conflicts{".......X", "......XX", "....XXXX", "...XXXXX",
                                   "..XX.XXX", "..XXXXXX", ".XXXXXXX", "XXXXXXXX"};
    for (const LockMode held : all_lock_modes) {
        for (const LockMode wanted : all_lock_modes) {
            CAPTURE(name(held), name(wanted));
            const bool expected = conflicts.at(number(held) - 1)[number(wanted) - 1] == 'X';
            REQUIRE(s.lock(0, {orders, held}) == granted);
            CHECK(s.lock(1, nowait(orders, wanted)) == (expected ? not_available : granted));
            s.end(1, Ending::abort);
            CHECK(s.lock(0, nowait(orders, wanted)) == granted);
            s.end(0);
        }
    }
    CHECK(s.ends_clean());
}

TEST_CASE("A new reader waits behind a migration that waits for a report") {
    FOR_EVERY_DESIGN(s);
    s.lock(0, {orders, access_share});
    const auto& migration = s.lock(1, {orders, access_exclusive});
    const auto& reader = s.lock(2, {orders, access_share});
    CHECK(migration == waits);
    CHECK(reader == waits);
    CHECK(std::ranges::count(s.cluster().lock_status(), false, &LockStatus::granted) == 2);

    s.end(0);
    CHECK(migration == granted);
    CHECK(reader == waits);
    s.end(1);
    CHECK(reader == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("A release grants past a waiter that stays, if they do not conflict") {
    FOR_EVERY_DESIGN(s);
    s.lock(0, {orders, access_exclusive});
    const auto& index_build = s.lock(1, {orders, share});
    const auto& writer = s.lock(2, {orders, row_exclusive});
    const auto& reader = s.lock(3, {orders, access_share});
    s.end(0);
    CHECK(index_build == granted);
    CHECK(writer == waits);
    CHECK(reader == granted);
    s.end(1);
    CHECK(s.ends_clean());
}

TEST_CASE("A migration that times out lets the readers behind it through") {
    FOR_EVERY_DESIGN(s);
    s.session(1).locks.timeouts().lock = 10s;
    s.lock(0, {orders, access_share});
    const auto& migration = s.lock(1, {orders, access_exclusive});
    const auto& reader = s.lock(2, {orders, access_share});
    s.pass(9900ms);
    CHECK(migration == waits);
    s.pass(100ms);
    CHECK(migration == timed_out);
    CHECK(reader == granted);
    CHECK(s.session(1).counters.locks.deadlock_checks == 1);
    CHECK(s.ends_clean());
}

TEST_CASE("A holder goes before the waiter that it blocks") {
    FOR_EVERY_DESIGN(s);
    s.lock(0, {orders, access_share});
    const auto& migration = s.lock(1, {orders, access_exclusive});
    const bool with_nowait = GENERATE(false, true);
    CHECK(s.lock(0, {.tag = orders, .mode = share, .nowait = with_nowait}) == granted);
    CHECK(migration == waits);
    s.end(0);
    CHECK(s.ends_clean());
}

TEST_CASE("Two upgrades that wait for each other fail at once") {
    FOR_EVERY_DESIGN(s);
    s.lock(0, {orders, access_share});
    s.lock(1, {orders, access_share});
    const auto& first = s.lock(0, {orders, access_exclusive});
    CHECK(s.lock(1, {orders, access_exclusive}) == deadlock);
    s.end(1, Ending::abort);
    CHECK(first == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("In a hard deadlock, the first to check after the cycle closes is the victim") {
    FOR_EVERY_DESIGN(s);
    s.lock(0, {orders, access_share});
    s.lock(1, {items, access_share});
    s.lock(2, {users, access_share});
    const auto& early = s.lock(0, {items, access_exclusive});
    s.pass(2s);
    const auto& middle = s.lock(1, {users, access_exclusive});
    const auto& late = s.lock(2, {orders, access_exclusive});
    s.pass(990ms);
    CHECK(middle == waits);
    s.pass(1h);
    CHECK(early == waits);
    CHECK(middle == deadlock);
    CHECK(late == waits);

    s.end(1, Ending::abort);
    CHECK(early == granted);
    s.end(0);
    CHECK(late == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("A soft deadlock is undone by reordering the queue, and nobody aborts") {
    FOR_EVERY_DESIGN(s);
    s.lock(0, {orders, access_share});
    s.lock(1, {items, access_exclusive});
    const auto& migration = s.lock(2, {orders, access_exclusive});
    const auto& behind_migration = s.lock(1, {orders, access_share});
    const auto& reader = s.lock(0, {items, access_share});
    CHECK(behind_migration == waits);
    s.pass(2s);
    CHECK(behind_migration == granted);
    CHECK(s.session(2).counters.locks.queue_reorders == 1);

    s.end(1);
    CHECK(reader == granted);
    s.end(0);
    CHECK(migration == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("A rollback releases only what its savepoint took") {
    FOR_EVERY_DESIGN(s);
    LockManager& locks = s.session(0).locks;
    s.lock(0, {orders, row_exclusive});
    locks.savepoint();
    s.lock(0, {orders, row_exclusive});
    s.lock(0, {items, row_exclusive});
    locks.savepoint();
    s.lock(0, {users, access_exclusive});
    CHECK_FALSE(locks.release(items, row_exclusive));
    locks.release_savepoint();

    const auto& on_orders = s.lock(1, {orders, share});
    const auto& on_items = s.lock(2, {items, share});
    const auto& on_users = s.lock(3, {users, share});
    s.act(0, &LockManager::rollback_to_savepoint);
    CHECK(on_orders == waits);
    CHECK(on_items == granted);
    CHECK(on_users == granted);

    s.act(0, [](LockManager& own) { CHECK(own.release(orders, row_exclusive)); });
    CHECK(on_orders == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("Session locks outlast a commit, and advisory ones an abort too") {
    FOR_EVERY_DESIGN(s);
    const LockTag job = LockTag::advisory(42);
    s.lock(0, {job, exclusive, LockScope::session});
    s.lock(0, {job, exclusive, LockScope::transaction});
    s.lock(0, {orders, access_share, LockScope::session});
    s.end(0);
    CHECK(s.lock(1, nowait(orders, access_exclusive)) == not_available);
    s.end(0, Ending::abort);
    CHECK(s.lock(1, nowait(orders, access_exclusive)) == granted);
    CHECK(s.holds(0, job, exclusive));

    CHECK_FALSE(s.session(0).locks.release(job, exclusive, LockScope::transaction));
    CHECK(s.session(0).locks.release(job, exclusive, LockScope::session));
    CHECK_FALSE(s.holds(0, job, exclusive));
    CHECK(s.ends_clean());
}

TEST_CASE("Waiting for running transactions ignores those that begin later") {
    FOR_EVERY_DESIGN(s);
    s.start(1, &LockManager::begin_transaction);
    s.start(2, &LockManager::begin_transaction);
    const auto& index_build = s.start(0, &LockManager::await_transactions);
    s.end(2);
    s.start(2, &LockManager::begin_transaction);
    CHECK(index_build == waits);
    CHECK(s.cluster().backend_status()[0].wait_event == "Lock:virtualxid"_wait);
    s.end(1);
    CHECK(index_build == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("An interrupt ends a wait, and leaves nothing in the queue") {
    FOR_EVERY_DESIGN(s);
    s.lock(0, {orders, access_share});
    const auto& migration = s.lock(1, {orders, access_exclusive});
    s.session(1).waiter.own().interrupt();
    s.pass(1ms);
    CHECK(migration == interrupted);
    CHECK(s.lock(2, {orders, access_share}) == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("A strong locker moves fast-path locks to the main table, and diverts new ones") {
    Scenario s({GENERATE("design=pg17", "design=pg18")});
    const auto on_fast_path = [&] {
        return std::ranges::count(s.cluster().lock_status(), true, &LockStatus::fastpath);
    };
    s.lock(0, {orders, access_share});
    s.lock(0, {orders, row_share});
    s.lock(1, {orders, share_update_exclusive});
    s.lock(1, {LockTag::relation(1262, 0), access_share});
    CHECK(on_fast_path() == 2);

    s.lock(1, {orders, share});
    s.lock(2, {orders, access_share});
    CHECK(on_fast_path() == 0);
    CHECK(s.session(1).counters.locks.fastpath_transfers == 2);
    CHECK(s.session(2).counters.locks.fastpath_diverted == 1);

    s.end(1);
    s.lock(3, {orders, access_share});
    CHECK(on_fast_path() == 1);
    const HeldLocks held = s.session(0).locks.release_all(Ending::commit);
    CHECK(held.relation_locks == 2);
    CHECK(held.fastpath_locks == 0);
    CHECK(s.ends_clean());
}

TEST_CASE("A transfer that finds the table full fails, and loses no lock") {
    Scenario s({"max_connections=4", "max_locks_per_transaction=64"});
    s.lock(0, {orders, access_share});
    for (std::uint64_t key = 0;
         s.session(1).locks.acquire({LockTag::advisory(key), exclusive}) == granted;)
        ++key;
    CHECK(s.session(1).counters.locks.peak_fill.share > 0.99);

    CHECK(s.lock(2, {orders, access_exclusive}) == out_of_shared_memory);
    s.end(1, Ending::abort);
    CHECK(s.lock(2, nowait(orders, access_exclusive)) == not_available);
    CHECK(s.ends_clean());
}

TEST_CASE("Under next, a strong lock on a partition excludes only those who locked it") {
    Scenario s({"design=next"});
    const auto partition = [](Oid number, LockMode mode) {
        return LockRequest{.tag = LockTag::relation(16400 + number), .mode = mode, .parent = 16384};
    };
    s.lock(0, {orders, access_share});
    s.lock(0, partition(1, access_share));
    s.lock(0, partition(2, access_share));
    CHECK(s.lock(1, partition(3, access_exclusive)) == granted);
    CHECK(s.lock(2, partition(4, access_share)) == granted);

    const auto& migration = s.lock(1, partition(2, access_exclusive));
    CHECK(migration == waits);
    CHECK(s.session(1).counters.locks.fastpath_transfers == 1);
    s.end(0);
    CHECK(migration == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("Under next, a strong locker takes an inherited lock away without waiting") {
    Scenario s({"design=next"});
    s.lock(0, {orders, access_share});
    s.end(0);
    s.lock(0, {items, access_share});
    CHECK(s.lock(1, nowait(orders, access_exclusive)) == granted);

    const auto& again = s.lock(0, {orders, access_share});
    CHECK(again == waits);
    s.end(1);
    CHECK(again == granted);
    CHECK(s.ends_clean());
}

TEST_CASE("A lock-free fast path grows at any stride, overflows when its pool is spent, and hides "
          "no lock") {
    const Oid stride = GENERATE(1U, 16U, 4096U);
    Scenario s({"fastpath=lock_free", "max_connections=4", "max_locks_per_transaction=64"});
    const auto relation = [stride](Oid number) {
        return LockTag::relation(20'000 + number * stride);
    };
    const LockCounters& counters = s.session(0).counters.locks;
    Oid locked = 0;
    while (counters.fastpath_overflows == 0)
        s.session(0).locks.acquire({relation(locked++)});
    CHECK(locked > 12'000); // Of 16,320 entries.

    for (Oid number = 0; number < locked; number += 97)
        CHECK(s.session(1).locks.acquire(nowait(relation(number), access_exclusive)) ==
              not_available);
    CHECK(s.ends_clean());
}
