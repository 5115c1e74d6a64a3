#include "pgcontend/engine/native/bench.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/session.hpp"

#include <fmt/core.h>

namespace pgcontend {

namespace {

constexpr std::uint32_t operations_per_repeat = 100'000;
constexpr Oid first_oid = 1'000'000;
constexpr std::uint32_t pinned_table_pages = 89;
constexpr std::uint32_t largest_pool_for_misses = 16384; // It must be filled first.
constexpr Duration longest_repeat = std::chrono::milliseconds(5);

// The fastest of many short repeats, so that some escape interruption.
template <class Batch>
double best_ns(std::uint32_t operations, Batch batch) {
    batch(); // Grows the tables and warms the caches.
    const Instant trial = now();
    batch();
    const std::int64_t that_fit = longest_repeat / std::max(now() - trial, Duration(1));
    const std::int64_t batches = std::max<std::int64_t>(
        std::min<std::int64_t>(operations_per_repeat / operations, that_fit), 1);
    Duration best = Duration::max();
    for (int repeat = 0; repeat < 20; ++repeat) {
        const Instant start = now();
        for (std::int64_t done = 0; done < batches; ++done)
            batch();
        best = std::min(best, now() - start);
    }
    return static_cast<double>(best.count()) / static_cast<double>(batches * operations);
}

double time_locks(const Settings& settings, Session& session, std::uint32_t locks) {
    return best_ns(locks, [&] {
        for (std::uint32_t index = 0; index < locks; ++index)
            if (session.locks.acquire({LockTag::relation(first_oid + index)}) !=
                LockResult::granted)
                settings.refuse("max_locks_per_transaction",
                                fmt::format("the benchmark needs room for {} locks; raise it or "
                                            "max_connections",
                                            locks));
        session.locks.release_all(Ending::commit);
    });
}

double time_pins(const Settings& settings, Session& session, std::uint32_t) {
    if (settings.shared_buffers < pinned_table_pages)
        settings.refuse("shared_buffers", "the benchmark times hits, and needs at least 1MB");
    return best_ns(pinned_table_pages, [&] {
        for (std::uint32_t block = 0; block < pinned_table_pages; ++block)
            session.buffers.unpin(session.buffers.pin(PageTag::of(first_oid, block)).buffer);
    });
}

double time_repins(const Settings&, Session& session, std::uint32_t) {
    const PageTag tag = PageTag::of(first_oid, 0);
    const BufferId held = session.buffers.pin(tag).buffer;
    const double ns = best_ns(pinned_table_pages, [&] {
        for (std::uint32_t done = 0; done < pinned_table_pages; ++done)
            session.buffers.unpin(session.buffers.pin(tag).buffer);
    });
    session.buffers.unpin(held);
    return ns;
}

double time_held_pins(const Settings&, Session& session, std::uint32_t pins) {
    std::vector<BufferId> held(pins);
    return best_ns(pins, [&] {
        for (std::uint32_t block = 0; block < pins; ++block)
            held[block] = session.buffers.pin(PageTag::of(first_oid, block)).buffer;
        for (const BufferId buffer : held)
            session.buffers.unpin(buffer);
    });
}

double time_misses(const Settings& given, Session&, std::uint32_t) {
    Settings settings = given;
    settings.shared_buffers = std::min(given.shared_buffers, largest_pool_for_misses);
    AnonymousCluster cluster(settings, {}, Sharing::with_children);
    Session session(cluster, 0);
    std::uint32_t next_block = 0;
    return best_ns(settings.shared_buffers, [&] {
        for (std::uint32_t done = 0; done < settings.shared_buffers; ++done)
            session.buffers.unpin(session.buffers.pin(PageTag::of(first_oid, next_block++)).buffer);
    });
}

// A strong lock visits every backend's fast path, and searches those of its own database.
double time_strong_locks(const Settings& settings, Session&, std::uint32_t) {
    const std::uint32_t backends = settings.max_connections;
    AnonymousCluster cluster(settings, {backends, backends}, Sharing::with_children);
    for (Slot slot = 1; slot < backends; ++slot)
        const Session joins_the_database(cluster, slot);
    Session session(cluster, 0);
    return best_ns(1, [&] {
        const LockResult result =
            session.locks.acquire({LockTag::relation(first_oid), LockMode::access_exclusive});
        ensure(result == LockResult::granted, "a lone backend was refused a lock");
        session.locks.release_all(Ending::commit);
    });
}

double time_leak_checks(const Settings&, Session& session, std::uint32_t) {
    return best_ns(1, [&] { session.buffers.check_for_leaks(); });
}

template <LWLockMode mode>
double time_lwlock(const Settings&, Session& session, std::uint32_t) {
    LWLock lwlock{};
    return best_ns(operations_per_repeat, [&] {
        for (std::uint32_t done = 0; done < operations_per_repeat; ++done)
            const LWLockGuard guard(lwlock, session.waiter, mode, "LWLock:BufferContent"_wait);
    });
}

struct Operation {
    std::string_view name;
    std::uint32_t count;
    double (*time)(const Settings&, Session&, std::uint32_t count);
};

constexpr auto operations = std::to_array<Operation>({
    {"lock", 2, time_locks},
    {"lock", 16, time_locks},
    {"lock", 200, time_locks},
    {"lock", 2000, time_locks},
    {"pin", 1, time_pins},
    {"latch_shared", 1, time_lwlock<LWLockMode::shared>},
    {"latch_exclusive", 1, time_lwlock<LWLockMode::exclusive>},
    {"repin", 1, time_repins},
    {"pin_held", 64, time_held_pins},
    {"miss", 1, time_misses},
    {"strong_lock", 1, time_strong_locks},
    {"leak_check", 1, time_leak_checks},
});

}

std::vector<Timing> bench(const Settings& given) {
    // The managers alone are timed, with none of the I/O that a run stands in for.
    Settings settings = given;
    settings.page_read_time = {};
    settings.read_failure_rate = 0;

    AnonymousCluster cluster(settings, {}, Sharing::with_children);
    std::vector<Timing> timings;
    timings.reserve(operations.size());
    for (const Operation& operation : operations)
        timings.push_back({operation.name, operation.count, HUGE_VAL});

    for (int round = 0; round < 4; ++round) {
        for (std::size_t index = 0; index < operations.size(); ++index) {
            // A new backend each time, since a local lock table never shrinks.
            Session session(cluster, 0);
            const double ns = operations[index].time(settings, session, operations[index].count);
            timings[index].ns = std::min(timings[index].ns, ns);
        }
    }
    return timings;
}

}
