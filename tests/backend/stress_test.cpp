// Real processes fight over a few locks and a tiny pool, while a ledger that shares no code with
// the lock manager checks that conflicting locks are never held together. A wrong page aborts the
// process that reads it.

#include "support/catch.hpp"
#include "support/designs.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

using namespace pgcontend;

namespace {

constexpr std::uint32_t backends = 6;
constexpr std::uint32_t relations = 40; // More than a linear fast path holds.
constexpr int transactions = 400;

// Most OIDs are a multiple of every design's number of groups apart, so that one group overflows.
constexpr Oid oid_of(std::uint32_t relation) {
    return 20'000 + relation * (relation < 8 ? 1 : 192);
}

// Who believes that they hold what. A backend signs after a grant and signs off before a release.
struct Ledger {
    std::array<std::array<std::atomic<unsigned>, backends>, relations> modes;
    std::atomic<int> conflicts, deadlocks, failed_reads, failed_writes;

    void sign(std::uint32_t relation, Slot slot, LockMode mode) {
        constexpr std::array table{".......X", "......XX", "....XXXX", "...XXXXX",
                                   "..XX.XXX", "..XXXXXX", ".XXXXXXX", "XXXXXXXX"};
        modes.at(relation).at(slot) |= 1U << (number(mode) - 1);
        for (Slot other = 0; other < backends; ++other) {
            const unsigned held = other == slot ? 0 : modes.at(relation).at(other).load();
            for (unsigned bit = 0; bit < table.size(); ++bit)
                if ((held >> bit & 1) != 0 && table.at(number(mode) - 1)[bit] == 'X') ++conflicts;
        }
    }
    void sign_off(Slot slot) {
        for (auto& relation : modes)
            relation.at(slot) = 0;
    }
};

void use_pages(Session& session, Random& random, Ledger& ledger) {
    std::vector<BufferId> held;
    for (std::uint32_t left = random.below(4); left > 0; --left) {
        const PageTag tag = PageTag::of(1, random.below(random.chance(0.5) ? 8 : 500));
        const PinResult pin = session.buffers.pin(tag);
        if (pin.status == PinResult::Status::read_failed) ++ledger.failed_reads;
        if (pin.status == PinResult::Status::write_failed) ++ledger.failed_writes;
        if (pin.status != PinResult::Status::pinned) continue;
        if (random.chance(0.3)) session.buffers.change(pin.buffer, tag);
        session.buffers.read(pin.buffer, tag);
        held.push_back(pin.buffer);
    }
    for (const BufferId buffer : held)
        session.buffers.unpin(buffer);
}

void fight(Cluster& cluster, Slot slot, Ledger& ledger) {
    Session session(cluster, slot);
    Random& random = session.waiter.random();
    cluster.await_start(session.waiter);
    for (int done = 0; done < transactions; ++done) {
        const double strong_share = random.chance(0.2) ? 0.3 : 0;
        session.locks.timeouts().lock = std::chrono::microseconds(random.chance(0.1) ? 50 : 0);
        LockResult result = session.locks.begin_transaction();
        for (std::uint32_t left = random.below(30); left > 0 && result == LockResult::granted;
             --left) {
            const std::uint32_t relation = random.below(relations);
            const LockMode mode =
                all_lock_modes.at(random.below(random.chance(strong_share) ? 8 : 3));
            result = session.locks.acquire({.tag = LockTag::relation(oid_of(relation)),
                                            .mode = mode,
                                            .nowait = random.chance(0.05)});
            if (result == LockResult::granted) ledger.sign(relation, slot, mode);
            use_pages(session, random, ledger);
            if (random.chance(0.05)) sched_yield();
        }
        ledger.deadlocks += result == LockResult::deadlock ? 1 : 0;
        ledger.sign_off(slot);
        session.buffers.check_for_leaks();
        session.locks.release_all(result == LockResult::granted ? Ending::commit : Ending::abort);
    }
    session.locks.release_all(Ending::disconnect);
}

// Every pair of a replacement design and a pin design, since those two meet in the victim's check.
// The lock designs, which share only the LWLocks with them, take turns, and so do the LWLocks' own.
std::vector<Options> combinations() {
    const std::vector<Options> locks = lock_designs();
    const std::vector<Options> lwlocks = lwlock_designs();
    std::vector<Options> all;
    for (const Options& replacement : replacement_designs())
        for (const Options& pins : pin_designs())
            all.push_back(replacement + pins + locks[all.size() % locks.size()] +
                          lwlocks[all.size() / 2 % lwlocks.size()]);
    REQUIRE(all.size() >= locks.size());
    return all;
}

// One failure may leave the others waiting for ever, so it ends them all.
bool all_succeed(std::set<pid_t> children) {
    bool succeeded = true;
    while (!children.empty()) {
        int status = 0;
        children.erase(wait(&status));
        succeeded &= status == 0;
        if (!succeeded)
            for (const pid_t child : children)
                kill(child, SIGKILL);
    }
    return succeeded;
}

}

TEST_CASE("Under stress no locks conflict, no page is wrong and nothing is left behind") {
    const Options design = GENERATE(from_range(combinations()));
    CAPTURE(design);
    const Settings settings =
        settings_from(design + Options{"shared_buffers=24", "deadlock_timeout=1ms",
                                       "max_connections=6", "page_read_time=0", "page_write_time=0",
                                       "read_failure_rate=0.02", "write_failure_rate=0.02"});
    AnonymousCluster cluster(settings, {backends, backends}, Sharing::with_children);
    const AnonymousMemory ledger_memory(sizeof(Ledger), Sharing::with_children);
    Ledger& ledger = *new (ledger_memory.memory().data()) Ledger();

    std::set<pid_t> children;
    for (Slot slot = 0; slot < backends; ++slot) {
        const pid_t child = fork();
        REQUIRE(child >= 0);
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            std::signal(SIGABRT, SIG_DFL); // Or Catch2 reports from the child as well.
            fight(cluster, slot, ledger);
            _exit(0);
        }
        children.insert(child);
    }
    while (cluster.backends_ready() < backends)
        sched_yield();
    cluster.start({});

    REQUIRE(all_succeed(children));
    CHECK(ledger.conflicts == 0);
    CHECK(cluster.is_idle());

    // The run met what it is meant to test.
    const KernelCounters counters = cluster.totals().kernel;
    CHECK(ledger.deadlocks > 0);
    CHECK(ledger.failed_reads > 0);
    CHECK(ledger.failed_writes > 0);
    CHECK(counters.buffers.writes > 0);
    const FastPathDesign& fast_path = chosen_design<FastPathDesign>(settings);
    const bool has_fast_path = fast_path.make != nullptr;
    CHECK((counters.locks.fastpath_transfers > 0) == has_fast_path);
    // These few locks never fill a table that grows, and most pools only by luck.
    if (!fast_path.grows && (!fast_path.shares_slots || settings.fastpath == "shared"))
        CHECK((counters.locks.fastpath_overflows > 0) == has_fast_path);
}
