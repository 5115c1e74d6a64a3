#include "support/catch.hpp"
#include "support/designs.hpp"
#include "support/scenario.hpp"

using namespace pgcontend;

namespace {

constexpr std::uint32_t buffers = 16;

Options small_pool(const Options& design) {
    return design + Options{"shared_buffers=16"};
}

PageTag page(std::uint32_t block) {
    return PageTag::of(16384, block);
}

void visit(Session& session, std::uint32_t block) {
    const PinResult pin = session.buffers.pin(page(block));
    REQUIRE(pin.status == PinResult::Status::pinned);
    session.buffers.read(pin.buffer, page(block));
    session.buffers.unpin(pin.buffer);
}

auto copies_of(const Cluster& cluster, std::uint32_t block) {
    return std::ranges::count_if(cluster.buffer_status(), [block](const BufferStatus& row) {
        return row.used && row.block == block;
    });
}

}

TEST_CASE("A page tells its own tag from any other") {
    Page contents(page(7));
    contents.change();
    CHECK(contents.is(page(7)));
    CHECK_FALSE(contents.is(page(8)));
    CHECK_FALSE(contents.is(PageTag::of(16385, 7)));
    CHECK_FALSE(Page().is(page(0)));
}

TEST_CASE("The clock sweep keeps a hot page and a pinned one, and writes a dirty one out") {
    Scenario s(small_pool(GENERATE(from_range(replacement_designs()))));
    Session& session = s.session(0);
    const BufferId pinned = session.buffers.pin(page(1)).buffer;
    const BufferId dirty = session.buffers.pin(page(2)).buffer;
    session.buffers.change(dirty, page(2));
    session.buffers.unpin(dirty);

    for (std::uint32_t block = 100; block < 200; ++block) {
        visit(session, 0);
        visit(session, block);
    }
    session.buffers.read(pinned, page(1));
    session.buffers.unpin(pinned);
    CHECK(session.counters.buffers.hits == 99);
    CHECK(session.counters.buffers.writes == 1);
    CHECK(session.counters.buffers.evictions == 103 - buffers);
    CHECK(s.ends_clean());
}

TEST_CASE("With every buffer pinned, a miss fails and a hit does not") {
    Scenario s(small_pool(GENERATE(from_range(replacement_designs()))));
    std::vector<BufferId> held;
    for (std::uint32_t block = 0; block < buffers; ++block)
        held.push_back(s.session(0).buffers.pin(page(block)).buffer);

    CHECK(s.session(1).buffers.pin(page(99)).status == PinResult::Status::no_unpinned_buffers);
    visit(s.session(1), 3);
    for (const BufferId buffer : held)
        s.session(0).buffers.unpin(buffer);
    visit(s.session(1), 99);
    CHECK(s.ends_clean());
}

TEST_CASE("Backends that miss the same page read it once, into one buffer") {
    Scenario s(small_pool(GENERATE(from_range(replacement_designs()))));
    for (std::uint32_t block = 0; block < buffers; ++block)
        visit(s.session(0), block);

    for (Slot slot = 0; slot < 4; ++slot)
        s.scheduler.spawn([&, slot] { visit(s.session(slot), 99); });
    REQUIRE(s.scheduler.run());
    const BufferCounters counters = s.cluster().totals().kernel.buffers;
    CHECK(counters.reads == buffers + 1);
    CHECK(counters.hits == 3);
    CHECK(counters.evictions == 1 + counters.wasted_evictions);
    CHECK(copies_of(s.cluster(), 99) == 1);
    CHECK(s.ends_clean());
}

TEST_CASE("A buffer stays pinned for exactly as long as the backend has a pin on it") {
    const Options design = GENERATE(from_range(pin_designs()));
    CAPTURE(design);
    Scenario s(design + Options{"shared_buffers=64"});
    BufferManager& manager = s.session(0).buffers;
    std::vector<BufferId> held;
    Random random(1);
    for (int round = 0; round < 3000; ++round) {
        if (random.below(60) >= held.size()) {
            held.push_back(manager.pin(page(random.below(30))).buffer);
        } else {
            std::swap(held.back(), held[random.below(static_cast<std::uint32_t>(held.size()))]);
            manager.unpin(held.back());
            held.pop_back();
        }
        const std::vector<BufferStatus> status = s.cluster().buffer_status();
        int wrong = 0;
        for (BufferId buffer = 0; buffer < status.size(); ++buffer)
            if ((status[buffer].pinning_backends > 0) != (std::ranges::count(held, buffer) > 0))
                ++wrong;
        REQUIRE(wrong == 0);
    }
    for (const BufferId buffer : held)
        manager.unpin(buffer);
    manager.check_for_leaks();
    CHECK(s.ends_clean());
}
