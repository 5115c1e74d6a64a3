#include "pgcontend/lwlock/condition_variable.hpp"
#include "pgcontend/lwlock/lwlock.hpp"
#include "support/catch.hpp"
#include "support/designs.hpp"
#include "support/scenario.hpp"

using namespace pgcontend;

namespace {

constexpr WaitEvent event = "LWLock:LockManager"_wait;

struct OneLWLock : Scenario {
    OneLWLock() : Scenario({}, 6) {}

    const bool& take(Slot slot, LWLockMode mode) {
        scheduler.spawn([this, slot, mode] {
            lwlock.acquire(session(slot).waiter, mode, event);
            inside.at(slot) = true;
        });
        pass(1ms);
        return inside.at(slot);
    }
    void leave(Slot slot, LWLockMode mode) {
        lwlock.release(session(slot).waiter, mode);
        inside.at(slot) = false;
    }

    LWLock lwlock{};
    std::array<bool, 6> inside{};
};

}

TEST_CASE_METHOD(OneLWLock, "Readers overtake a writer that waits for an LWLock") {
    take(0, LWLockMode::shared);
    const bool& writer = take(1, LWLockMode::exclusive);
    CHECK(take(2, LWLockMode::shared));

    leave(0, LWLockMode::shared);
    pass(1ms);
    CHECK_FALSE(writer);

    leave(2, LWLockMode::shared);
    pass(1ms);
    CHECK(writer);
}

TEST_CASE_METHOD(OneLWLock, "A release wakes every waiting reader, even those behind a writer") {
    take(0, LWLockMode::exclusive);
    const bool& first_reader = take(1, LWLockMode::shared);
    const bool& writer = take(2, LWLockMode::exclusive);
    const bool& second_reader = take(3, LWLockMode::shared);

    leave(0, LWLockMode::exclusive);
    pass(1ms);
    CHECK((first_reader && second_reader));
    CHECK_FALSE(writer);
}

TEST_CASE_METHOD(OneLWLock, "A woken backend that loses to a newcomer goes back to the tail") {
    take(0, LWLockMode::exclusive);
    const bool& first = take(1, LWLockMode::exclusive);
    const bool& second = take(2, LWLockMode::exclusive);

    leave(0, LWLockMode::exclusive);
    REQUIRE(lwlock.attempt(LWLockMode::exclusive));
    pass(1ms);
    leave(0, LWLockMode::exclusive);
    pass(1ms);
    CHECK(second);
    CHECK_FALSE(first);
}

TEST_CASE_METHOD(OneLWLock, "acquire_or_wait returns without the lock once it has been free") {
    take(0, LWLockMode::exclusive);
    std::optional<bool> acquired;
    scheduler.spawn([&] {
        acquired = lwlock.acquire_or_wait(session(1).waiter, LWLockMode::exclusive, event);
    });
    pass(5ms);
    CHECK_FALSE(acquired.has_value());

    leave(0, LWLockMode::exclusive);
    pass(1ms);
    CHECK(acquired == false);
    CHECK(lwlock.is_idle());
    const WaitCount waits = session(1).counters.waits[static_cast<std::size_t>(event)];
    CHECK(waits.count == 1);
    CHECK(to_seconds(waits.time) == Approx(0.005).epsilon(0.01));
}

TEST_CASE("Under contention each LWLock design excludes, and loses no wake-up") {
    const Options design = GENERATE(from_range(lwlock_designs()));
    CAPTURE(design);
    Scenario s(design, 6);
    LWLock lwlock{};
    int readers = 0;
    int writers = 0;
    int overlaps = 0;
    for (Slot slot = 0; slot < 6; ++slot) {
        s.scheduler.spawn([&, slot] {
            Waiter& waiter = s.session(slot).waiter;
            for (int round = 0; round < 300; ++round) {
                const bool writes = waiter.random().chance(0.5);
                compute(Duration(waiter.random().below(100)));
                const LWLockGuard guard(lwlock, waiter,
                                        writes ? LWLockMode::exclusive : LWLockMode::shared, event);
                overlaps += writers + (writes ? readers : 0);
                ++(writes ? writers : readers);
                compute(Duration(waiter.random().below(3000)));
                --(writes ? writers : readers);
            }
        });
    }
    CHECK(s.scheduler.run());
    CHECK(overlaps == 0);
    CHECK(lwlock.is_idle());
    CHECK(s.session(0).counters.waits[static_cast<std::size_t>(event)].count > 0);
}

TEST_CASE_METHOD(OneLWLock, "A spinlock that is held for long puts the spinner to sleep") {
    SpinLock lock{};
    lock.acquire(session(0).waiter);
    scheduler.spawn([&] { const SpinGuard guard(lock, session(1).waiter); });
    CHECK_FALSE(scheduler.run(now() + 20ms));
    lock.release();
    CHECK(scheduler.run());

    // From 1 ms, each sleep is one to two times the last.
    const auto sleeps =
        session(1).counters.waits[static_cast<std::size_t>("Timeout:SpinDelay"_wait)];
    CHECK(sleeps.count >= 5);
    CHECK(sleeps.count <= 20);
}

TEST_CASE_METHOD(OneLWLock, "A broadcast wakes all who await a condition") {
    ConditionVariable changed{};
    bool ready = false;
    for (Slot slot = 1; slot < 6; ++slot)
        scheduler.spawn(
            [&, slot] { changed.await(session(slot).waiter, event, [&] { return ready; }); });
    CHECK_FALSE(scheduler.run());
    changed.broadcast(session(0).waiter);
    CHECK_FALSE(scheduler.run());

    ready = true;
    changed.broadcast(session(0).waiter);
    CHECK(scheduler.run());
}
