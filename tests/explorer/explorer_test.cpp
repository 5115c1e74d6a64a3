#include "support/catch.hpp"

#include "happens_before.hpp"
#include "pgcontend/config/choices.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"

#include <algorithm>

using namespace pgcontend;
using namespace pgcontend::exploring;

namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;

// Backend 0 has written some data, and a flag is to pass it on to backend 1.
struct Handover {
    Handover() {
        order.reset(64);
        order.plain(next(0), 0, 4, true);
    }
    HappensBefore::Event next(Actor actor) { return {actor, ++step}; }
    void flag(Actor actor, Access access, std::memory_order how) {
        order.atomic(next(actor), 32, access, how);
    }
    bool races(std::size_t offset = 0) {
        return order.plain(next(1), offset, 4, false).has_value();
    }

    HappensBefore order;
    std::uint32_t step = 0;
};

}

TEST_CASE("Every design passes, under schedules that meet every hazard") {
    const auto [met, failure] = explore({}, 1, 3000);
    if (failure) FAIL("seed " << failure->seed << ": " << failure->what);

    CHECK(met.schedules == 3000);
    for (const std::uint64_t count :
         {met.fastpath_overflows, met.fastpath_transfers, met.deadlocks, met.queue_reorders,
          met.refusals, met.timeouts, met.interrupts, met.full_lock_tables, met.evictions,
          met.full_pools, met.failed_reads, met.failed_writes})
        CHECK(count > 0);

    REQUIRE(design_choices().size() >= 10);
    for (const Choice& choice : design_choices()) {
        for (const std::string& word : choice.words) {
            const std::string setting = choice.key + "=" + word;
            CAPTURE(setting);
            CHECK(std::ranges::any_of(met.designs, [&](const std::string& design) {
                return (" " + design + " ").find(" " + setting + " ") != std::string::npos;
            }));
        }
    }
}

TEST_CASE("A design that is named is the only one checked") {
    const Exploration exploration = explore({parse_assignment("fastpath=hashed")}, 1, 50);
    CHECK(exploration.reach.designs == std::set<std::string>{"fastpath=hashed"});
    CHECK_THROWS_AS(explore({parse_assignment("fastpath=quick")}, 1, 1), InputError);
}

TEST_CASE("A seed gives the same schedule alone as after others") {
    std::uint64_t steps = 0;
    for (std::uint64_t seed = 1; seed <= 40; ++seed)
        steps += explore({}, seed, 1).reach.accesses;
    CHECK(steps == explore({}, 1, 40).reach.accesses);
    CHECK(trace_of({}, 7) == trace_of({}, 7));
    CHECK(trace_of({}, 7) != trace_of({}, 8));
}

TEST_CASE("Data passes safely only from a release to an acquire") {
    const std::memory_order store = GENERATE(as<std::memory_order>(), relaxed, release);
    const std::memory_order load = GENERATE(as<std::memory_order>(), relaxed, acquire);
    Handover handover;
    handover.flag(0, Access::store, store);
    handover.flag(1, Access::load, load);
    CHECK(handover.races() == (store == relaxed || load == relaxed));
}

TEST_CASE("An update continues a release sequence, and a store ends it") {
    const Access between = GENERATE(Access::update, Access::store);
    Handover handover;
    handover.flag(0, Access::store, release);
    handover.flag(2, between, relaxed);
    handover.flag(1, Access::load, acquire);
    CHECK(handover.races() == (between == Access::store));
}

TEST_CASE("A pair of fences orders relaxed accesses") {
    const bool has_both = GENERATE(true, false);
    Handover handover;
    handover.order.fence(handover.next(0), release);
    handover.flag(0, Access::store, relaxed);
    handover.flag(1, Access::load, relaxed);
    if (has_both) handover.order.fence(handover.next(1), acquire);
    CHECK(handover.races() == !has_both);
}

TEST_CASE("Accesses race only if they share a byte") {
    CHECK(Handover().races(3));
    CHECK_FALSE(Handover().races(4));
}
