#include "support/catch.hpp"

#include "happens_before.hpp"
#include "pgcontend/config/choices.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"
#include "store_buffers.hpp"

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

// Each setting is "key=value".
Reach reach_of(const std::vector<std::string>& settings, std::uint64_t seeds) {
    std::vector<Assignment> given(settings.size());
    std::ranges::transform(settings, given.begin(),
                           [](const std::string& text) { return parse_assignment(text); });
    const auto [reach, failure] = explore(given, 1, seeds);
    if (failure) FAIL("seed " << failure->seed << ": " << failure->what);
    return reach;
}

}

TEST_CASE("Every design passes, under schedules that meet every hazard") {
    const Reach met = reach_of({}, 3000);
    CHECK(met.schedules == 3000);
    CHECK(judge(met) == Verdict::passed);
    CHECK(render_text(met, 1).starts_with("passed"));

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

TEST_CASE("A fast path overflows, transfers and diverts, whatever its size") {
    using Words = std::vector<std::string>;
    const Words settings =
        GENERATE(Words{"design=pg17"}, Words{"design=pg18", "fastpath_groups=4"},
                 Words{"design=pg18", "fastpath_groups=1024"},
                 Words{"design=prototype", "fastpath_groups=64"},
                 Words{"fastpath=hashed", "fastpath_slots=64"},
                 Words{"fastpath=shared", "fastpath_shared_groups=306"},
                 Words{"fastpath=victim", "fastpath_groups=8"}, Words{"design=next"});
    CAPTURE(settings);
    const Reach met = reach_of(settings, 100);
    CHECK(met.fastpath_overflows > 0);
    CHECK(met.fastpath_transfers > 0);
    CHECK(met.fastpath_diversions > 0);
    CHECK((met.times_on("fast-path growths") > 0) == (settings[0] == "design=next"));
}

TEST_CASE("A pin array of PostgreSQL's size overflows") {
    CHECK(reach_of({"pin_tracking=array_hash", "pin_array_size=8"}, 300)
              .times_on("pin array overflows") > 0);
}

TEST_CASE("A path that no schedule can reach fails the check, once it is due") {
    const std::vector<std::string> settings{"design=pg18", "pin_array_size=1024"};
    const Reach met = reach_of(settings, 1000);
    CHECK(judge(met) == Verdict::paths_unreached);
    CHECK_THAT(render_text(met, 1),
               ContainsSubstring("FAILED") && ContainsSubstring("Leave out any sizes") &&
                   ContainsSubstring("pin array overflows under pin_tracking=array_hash"));
    CHECK(judge(reach_of(settings, 100)) == Verdict::too_short);
}

TEST_CASE("A run is no pass while it is short, or a path is still to be reached") {
    CHECK(render_text(reach_of({}, 1), 1).starts_with("no verdict"));

    Reach met;
    met.schedules = fewest_schedules_to_pass;
    met.paths["a rare path"] = {.schedules = met.schedules, .due = met.schedules + 1};
    CHECK(render_text(met, 1).starts_with("no verdict"));
    CHECK_THAT(render_text(met, 1), ContainsSubstring("a rare path"));
    met.paths["a rare path"].reached = 1;
    CHECK(judge(met) == Verdict::passed);
    --met.schedules;
    CHECK(judge(met) == Verdict::too_short);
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

TEST_CASE("Buffered stores are seen only by their own backend, until another writes there") {
    Handover handover;
    StoreBuffers stores(handover.order);
    std::array<std::byte, 1> flag{};
    for (const std::byte value : {std::byte{1}, std::byte{2}}) {
        stores.add(handover.next(0), flag, 32, release);
        flag[0] = value;
    }
    stores.hide(0);
    CHECK(flag[0] == std::byte{0});
    stores.show(0);
    CHECK(flag[0] == std::byte{2});

    stores.hide(0);
    const bool writes_there = GENERATE(true, false);
    stores.drain_rivals(1, writes_there ? 32 : 33, 1);
    handover.flag(1, Access::load, acquire);
    CHECK(flag[0] == (writes_there ? std::byte{2} : std::byte{0}));
    CHECK(handover.races() == !writes_there);
}

TEST_CASE("Accesses race only if they share a byte") {
    CHECK(Handover().races(3));
    CHECK_FALSE(Handover().races(4));
}
