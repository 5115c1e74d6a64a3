#include "pgcontend/config/input_error.hpp"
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

void fill_pool(Session& session) {
    for (std::uint32_t block = 0; block < buffers; ++block)
        visit(session, block);
}

void fill_pool_with_dirty_pages(BufferManager& manager) {
    for (std::uint32_t block = 0; block < buffers; ++block) {
        const BufferId buffer = manager.pin(page(block)).buffer;
        manager.change(buffer, page(block));
        manager.unpin(buffer);
    }
}

// Four backends want one page at once.
std::vector<PinResult::Status> stampede(Scenario& s, std::uint32_t block) {
    std::vector<PinResult::Status> results;
    for (Slot slot = 0; slot < 4; ++slot)
        s.scheduler.spawn([&, slot] {
            const PinResult pin = s.session(slot).buffers.pin(page(block));
            if (pin.status == PinResult::Status::pinned) s.session(slot).buffers.unpin(pin.buffer);
            results.push_back(pin.status);
        });
    REQUIRE(s.scheduler.run());
    return results;
}

WaitCount waits_for(Scenario& s, WaitEvent event) {
    return s.cluster().totals().kernel.waits.at(static_cast<std::size_t>(event));
}

auto copies_of(const Cluster& cluster, std::uint32_t block) {
    return std::ranges::count_if(cluster.buffer_status(), [block](const BufferStatus& row) {
        return row.used && row.block == block;
    });
}

std::unique_ptr<PinTracker> make_pin_tracker(const Settings& settings, BufferCounters& counters) {
    return chosen_design<PinTrackingDesign>(settings).make(settings, counters);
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

TEST_CASE("A herd wastes evictions under one_lock, and not under the other designs") {
    const auto [design, wasted] = GENERATE(table<Options, std::uint64_t>({
        {{"buffer_replacement=one_lock"}, 3},
        {{"buffer_replacement=two_locks"}, 0},
        {{"buffer_replacement=evict_lock"}, 0},
        {{"buffer_replacement=placeholder"}, 0},
        {Options{"buffer_replacement=placeholder", "placeholder_wait=condition_variable"}, 0},
    }));
    CAPTURE(design);
    Scenario s(small_pool(design));
    fill_pool(s.session(0));
    stampede(s, 99);
    CHECK(s.cluster().totals().kernel.buffers.wasted_evictions == wasted);
}

TEST_CASE("Only two_locks keeps readers out of one partition while it waits for another") {
    const std::string design = GENERATE("two_locks", "one_lock", "evict_lock", "placeholder");
    CAPTURE(design);
    Scenario s(small_pool({"buffer_replacement=" + design, "buffer_partitions=2"}));
    const PartitionLocks& partitions = s.cluster().buffers().mapping.partition_locks();
    std::array<std::vector<std::uint32_t>, 2> blocks; // By partition.
    for (std::uint32_t block = 0; block < 100; ++block)
        blocks.at(partitions.partition_of(page(block).hash())).push_back(block);
    for (std::uint32_t index = 0; index < buffers; ++index)
        visit(s.session(0), blocks[0].at(index));

    bool has_read = false;
    {
        const LWLockGuard slow_reader = partitions.hold(s.session(0).waiter, 1, LWLockMode::shared);
        s.scheduler.spawn([&] { visit(s.session(1), blocks[1].front()); });
        s.pass(1ms);
        s.scheduler.spawn([&] {
            visit(s.session(2), blocks[0].at(buffers - 1));
            has_read = true;
        });
        s.pass(1ms);
        CHECK(has_read == (design != "two_locks"));
    }
    CHECK(s.ends_clean());
    CHECK(has_read);
}

TEST_CASE("A failed read or write fails each backend that tries it, and leaves nothing behind") {
    const Options design = GENERATE(from_range(replacement_designs()));
    CAPTURE(design);
    SECTION("read") {
        Scenario s(small_pool(design + Options{"read_failure_rate=1"}));
        CHECK(stampede(s, 99) == std::vector(4, PinResult::Status::read_failed));
        CHECK(s.ends_clean());
    }
    SECTION("write") {
        Scenario s(small_pool(design + Options{"write_failure_rate=1"}));
        fill_pool_with_dirty_pages(s.session(0).buffers);
        CHECK(stampede(s, 99) == std::vector(4, PinResult::Status::write_failed));
        CHECK(std::ranges::all_of(s.cluster().buffer_status(), &BufferStatus::dirty));
        CHECK(s.ends_clean());
    }
}

TEST_CASE("Backends that find a placeholder sleep on what the settings name") {
    const bool on_lock = GENERATE(true, false);
    Scenario s(small_pool(
        {"buffer_replacement=placeholder", "page_write_time=10ms",
         on_lock ? "placeholder_wait=evict_lock" : "placeholder_wait=condition_variable"}));
    fill_pool_with_dirty_pages(s.session(0).buffers);
    for (Slot slot = 0; slot < 2; ++slot) {
        s.scheduler.spawn([&, slot] { visit(s.session(slot), 99); });
        s.pass(1ms);
    }
    CHECK(s.ends_clean());
    CHECK(waits_for(s, "LWLock:BufferEvict"_wait).count == (on_lock ? 1 : 0));
    CHECK(waits_for(s, "IPC:BufferPlaceholder"_wait).count == (on_lock ? 0 : 1));
}

TEST_CASE("A read takes page_read_time, under DataFileRead, and prewarming takes none") {
    Scenario s({"page_read_time=5ms"});
    const Instant start = now();
    s.cluster().prewarm(load_workload(s.cluster().settings()));
    CHECK(now() - start < 5ms);
    stampede(s, 1'000'000);
    CHECK(waits_for(s, "IO:DataFileRead"_wait).count == 1);
    CHECK(std::chrono::round<std::chrono::milliseconds>(
              waits_for(s, "IO:DataFileRead"_wait).time) == 5ms);
}

TEST_CASE("Probing more freelists, or reusing the entry, saves the mapping table from growing") {
    const auto grown = [](const Options& options) {
        Scenario s(options + Options{"shared_buffers=1024"});
        for (std::uint32_t block = 0; block < 5000; ++block)
            visit(s.session(0), block);
        const MappingFreelists lists = s.cluster().totals().mapping_freelists;
        CHECK(lists.mean * ElementPool::lists == static_cast<double>(128 + lists.grown));
        return lists.grown;
    };
    CHECK(grown({}) > 0);
    CHECK(grown({"freelist_probes=32"}) == 0);
    CHECK(grown({"buffer_replacement=evict_lock"}) == 0);
}

TEST_CASE("A buffer that one backend pinned twice is no victim until both pins have gone") {
    const Options design = GENERATE(from_range(replacement_designs()));
    const Options pins = GENERATE(from_range(pin_designs()));
    CAPTURE(design, pins);
    Scenario s(small_pool(design + pins));
    Session& session = s.session(0);
    const BufferId buffer = session.buffers.pin(page(99)).buffer;
    session.buffers.pin(page(99));
    for (int held = 2; held >= 0; --held) {
        for (std::uint32_t block = 100; block < 300; ++block)
            visit(session, block);
        CHECK(copies_of(s.cluster(), 99) == (held > 0 ? 1 : 0));
        if (held > 0) session.buffers.unpin(buffer);
    }
    CHECK(s.ends_clean());
}

TEST_CASE("Without private counts, a pin that would overflow the descriptor is refused") {
    Scenario s(small_pool({"pin_tracking=none"}));
    BufferManager& manager = s.session(0).buffers;
    const BufferId buffer = manager.pin(page(0)).buffer;
    unsigned held = 1;
    while (held <= BufferState::max_pins &&
           manager.pin(page(0)).status == PinResult::Status::pinned)
        ++held;
    CHECK(held == BufferState::max_pins);
    for (; held > 0; --held)
        manager.unpin(buffer);
    manager.check_for_leaks();
    CHECK(s.ends_clean());
}

TEST_CASE("Each design's leak check finds one pin, wherever its count has got to") {
    const Options design = GENERATE(from_range(pin_designs()));
    CAPTURE(design);
    const EventScheduler scheduler;
    const Settings settings = settings_from(design + Options{"shared_buffers=1000"});
    if (!settings.leak_check) return;
    BufferCounters counters;
    const auto tracker = make_pin_tracker(settings, counters);
    for (BufferId buffer = 1000; buffer-- > 0;)
        REQUIRE(tracker->add(buffer));
    for (BufferId buffer = 0; buffer < 999; ++buffer)
        REQUIRE(tracker->remove(buffer));
    CHECK(tracker->has_any());
    CHECK(tracker->remove(999));
    CHECK_FALSE(tracker->has_any());
}

TEST_CASE("A full array spills the next entry, the oldest or all of them") {
    const auto overflows = [](const std::string& design) {
        const EventScheduler scheduler;
        BufferCounters counters;
        const auto tracker = make_pin_tracker(
            settings_from({"pin_tracking=" + design, "pin_array_size=3"}), counters);
        for (const BufferId buffer : {1U, 2U, 3U, 1U, 4U, 1U})
            tracker->add(buffer);
        return counters.pin_overflows;
    };
    CHECK(overflows("lru") == 1);
    CHECK(overflows("array_hash") == 2);
    CHECK(overflows("spill_all") == 3);
}

TEST_CASE("With 6 GB of buffers, dense counts take 3 MB in each backend") {
    BufferCounters counters;
    const Settings settings = settings_from({"pin_tracking=dense", "shared_buffers=6GB"});
    CHECK(make_pin_tracker(settings, counters)->bytes() == 3 << 20);
}

TEST_CASE("A setting that the chosen design has no use for is refused") {
    const Options options =
        GENERATE(Options{"placeholder_wait=condition_variable"}, Options{"evict_locks=8"},
                 Options{"pin_tracking=dense", "pin_array_size=4"},
                 Options{"pin_tracking=none", "leak_check=on"});
    CAPTURE(options);
    CHECK_THROWS_AS(settings_from(options), InputError);
}
