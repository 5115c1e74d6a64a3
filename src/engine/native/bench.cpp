#include "pgcontend/engine/native/bench.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/session.hpp"

#include <fmt/core.h>

namespace pgcontend {

namespace {

constexpr std::uint32_t operations_per_repeat = 100'000;
constexpr Oid first_oid = 1'000'000;
constexpr std::uint32_t pinned_table_pages = 89;

// The fastest of many short repeats, so that some escape interruption.
template <class Batch>
double best_ns(std::uint32_t operations, Batch batch) {
    const std::uint32_t batches = std::max(operations_per_repeat / operations, 1U);
    batch(); // Grows the tables and warms the caches.
    Duration best = Duration::max();
    for (int repeat = 0; repeat < 20; ++repeat) {
        const Instant start = now();
        for (std::uint32_t done = 0; done < batches; ++done)
            batch();
        best = std::min(best, now() - start);
    }
    return static_cast<double>(best.count()) / batches / operations;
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

template <LatchMode mode>
double time_latch(const Settings&, Session& session, std::uint32_t) {
    LWLock latch{};
    return best_ns(operations_per_repeat, [&] {
        for (std::uint32_t done = 0; done < operations_per_repeat; ++done)
            const LatchGuard guard(latch, session.waiter, mode, WaitEvent::buffer_content);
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
    {"latch_shared", 1, time_latch<LatchMode::shared>},
    {"latch_exclusive", 1, time_latch<LatchMode::exclusive>},
});

}

std::vector<Timing> bench(const Settings& settings) {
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
