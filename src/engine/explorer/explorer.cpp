#include "pgcontend/engine/explorer/explorer.hpp"

#include "ballast.hpp"
#include "designs.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/shmem/anonymous_memory.hpp"
#include "program.hpp"
#include "writers.hpp"

#include <algorithm>
#include <deque>

namespace pgcontend {

namespace {

using namespace exploring;

constexpr std::uint64_t seeds_per_writers =
    8; // One schedule in so many is of row locks and commits.
constexpr std::size_t most_segment_bytes = std::size_t{32} << 20;

// In some schedules, most backends begin with their fast paths nearly full.
void crowd_fast_paths(std::deque<Program>& programs, std::uint32_t first_level, Random& random) {
    if (!random.chance(0.45)) return;
    // A fast path with levels is also met at the end of its first, which hashing may bring early.
    const std::uint32_t most = random.chance(0.5)
                                   ? first_level + 2 - random.below(first_level / 5 + 1)
                                   : Schema::most_bystanders;
    for (Program& program : programs)
        if (random.chance(0.8)) program.load_ballast(most);
}

std::string wait_of(const Cluster& cluster, Actor actor) {
    const WaitEventName& wait = name(cluster.wait_slots()[actor].event);
    return wait.type.empty() ? "its semaphore" : fmt::format("{}:{}", wait.type, wait.event);
}

[[noreturn]] void report_lost_wake_up(Interleaver& interleaver, const Cluster& cluster,
                                      Actor actor) {
    interleaver.fail(
        fmt::format("lost wake-up: backend {} sleeps on {}, and nothing stands in its way", actor,
                    wait_of(cluster, actor)));
}

// No backend can run, so none holds an LWLock or does I/O. It can only await a heavyweight lock.
void justify_sleep(Stage& stage, Actor actor) {
    const bool is_canceled = stage.cluster.wait_slots()[actor].interrupted.peek() != 0;
    if (stage.locks.is_blocked(actor) && !is_canceled) return;
    report_lost_wake_up(stage.interleaver, stage.cluster, actor);
}

// Locks that matter may have been taken long before the lines that a short trace shows.
void describe_backends(const Stage& stage, const std::deque<Program>& programs,
                       std::vector<std::string>& trace) {
    trace.push_back(
        fmt::format("    end  the relations' OIDs are {} apart", stage.schema.stride()));
    for (Actor actor = 0; actor < stage.mix.actors; ++actor) {
        std::string line =
            fmt::format("    end  backend {}  {}", actor, stage.locks.describe(actor));
        for (const PageObserver::Pin& pin : stage.pages.pins(actor))
            line += fmt::format("; has page {} pinned in buffer {}", pin.page.block, pin.buffer);
        if (const std::size_t ballast = programs[actor].ballast(); ballast > 0)
            line += fmt::format("; has {} on the fast path",
                                counted(ballast, "other lock", "other locks"));
        trace.push_back(line);
    }
}

// Runs schedules one after another in the same memory.
class Explorer {
public:
    explicit Explorer(Reach& reach, std::vector<std::string>* trace = nullptr)
        : reach_(reach), trace_(trace), interleaver_(reach, trace) {}

    // What went wrong, if anything. After a failure the explorer is spent.
    std::optional<std::string> run(const TinyDesign& design, std::uint64_t seed) {
        std::vector<std::uint64_t> before(design.paths.size());
        std::ranges::transform(design.paths, before.begin(),
                               [&](const Path& path) { return path.count(reach_); });
        try {
            if (seed % seeds_per_writers == seeds_per_writers - 1)
                play_writers(design.settings, seed);
            else
                play(design, seed);
        } catch (const Violation& violation) {
            return violation.what();
        }
        for (std::size_t index = 0; const Path& path : design.paths) {
            PathReach& met = reach_.paths[path.name];
            met.due = path.due;
            ++met.schedules;
            met.reached += path.count(reach_) > before[index++] ? 1 : 0;
        }
        return std::nullopt;
    }

private:
    void play(const TinyDesign& design, std::uint64_t seed) {
        const Settings& settings = design.settings;
        const FastPathDesign& fast_path = chosen_design<FastPathDesign>(settings);
        Random random(seed, most_actors + 1);
        const Mix mix(random, settings.shared_buffers);
        const bool has_ballast = mix.page_work < 1 && random.chance(0.3);
        const std::uint32_t backends = mix.actors + (has_ballast ? 1 : 0);
        Cluster& cluster = start_cluster(
            settings, {.clients = backends, .backends = backends, .row_stamps = 0}, seed);
        // A fixed table is so small that the programs alone can fill it.
        const bool may_fill = has_ballast || settings.lock_table == LockTableKind::fixed;
        const Schema schema(fast_path, design.fast_path_size, random);
        Stage stage{interleaver_, reach_, cluster, mix, schema, may_fill};
        std::deque<Program> programs;
        for (Actor actor = 0; actor < mix.actors; ++actor)
            programs.emplace_back(stage, actor, seed);
        if (mix.page_work < 1 && fast_path.make != nullptr)
            crowd_fast_paths(programs, fast_path.first_level, random);
        std::optional<Session> ballast;
        if (has_ballast) crowd_lock_table(ballast.emplace(cluster, mix.actors).locks, random);

        try {
            interleaver_.run({mix.actors, [&](Actor actor) { programs[actor].run(); },
                              [&](Actor actor) { justify_sleep(stage, actor); }});
        } catch (const Violation&) {
            if (trace_ != nullptr) describe_backends(stage, programs, *trace_);
            throw;
        }

        if (ballast) ballast->locks.release_all(Ending::disconnect);
        conclude(cluster, mix.actors);
    }

    void play_writers(Settings settings, std::uint64_t seed) {
        settings.max_locks_per_transaction = 4;
        settings.synchronous_commit = SynchronousCommit::on;
        settings.commit_delay = {};
        Random random(seed, most_actors + 1);
        const Actor actors = 2 + random.below(most_actors - 1);
        Cluster& cluster = start_cluster(
            settings, {.clients = actors, .backends = actors, .row_stamps = Writers::most_stamps},
            seed);
        Writers writers(interleaver_, reach_, cluster, actors, random);
        interleaver_.run({actors, [&](Actor actor) { writers.run(actor); },
                          [&](Actor actor) {
                              if (!writers.may_sleep(actor))
                                  report_lost_wake_up(interleaver_, cluster, actor);
                          }});
        conclude(cluster, actors);
    }

    Cluster& start_cluster(const Settings& settings, const Population& population,
                           std::uint64_t seed) {
        const std::span<std::byte> segment = fresh_segment(Cluster::bytes(settings, population));
        interleaver_.prepare(seed, segment, Cluster::plan(settings, population));
        interleaver_.describe_wait = [this](Actor actor) { return wait_of(*cluster_, actor); };
        cluster_.emplace(settings, population, segment).initialize();
        return *cluster_;
    }

    void conclude(Cluster& cluster, Actor actors) {
        if (!cluster.locks().is_idle())
            interleaver_.fail("a leak: every backend has gone, but a lock record, a fast-path "
                              "slot, a strong counter or an LWLock is still in use");
        if (!cluster.buffers().is_idle())
            interleaver_.fail("a leak: every backend has gone, but a buffer is pinned or locked, "
                              "or the mapping table disagrees with the buffers");
        if (!cluster.xact().is_idle())
            interleaver_.fail("a leak: every backend has gone, but an id runs or a row is in use");
        count(cluster, actors);
    }

    std::span<std::byte> fresh_segment(std::size_t bytes) {
        if (bytes > most_segment_bytes)
            throw InputError(
                fmt::format("these settings need {} MB of shared memory, and the check "
                            "allows {}; leave the sizes out, and it picks small ones",
                            bytes >> 20, most_segment_bytes >> 20));
        const std::span<std::byte> segment = memory_.memory().first(bytes);
        std::memset(segment.data(), 0, bytes);
        return segment;
    }

    void count(const Cluster& cluster, Actor actors) {
        ++reach_.schedules;
        for (Actor actor = 0; actor < actors; ++actor) {
            const KernelCounters& counters = cluster.slot(actor).kernel;
            reach_.fastpath_overflows += counters.locks.fastpath_overflows;
            reach_.fastpath_transfers += counters.locks.fastpath_transfers;
            reach_.fastpath_diversions += counters.locks.fastpath_diverted;
            reach_.queue_reorders += counters.locks.queue_reorders;
            reach_.evictions += counters.buffers.evictions;
            reach_.row_waits +=
                counters.waits[static_cast<std::size_t>("Lock:transactionid"_wait)].count;
            reach_.multixacts += counters.xact.multixacts;
            reach_.group_clears += counters.xact.group_clears;
            reach_.shared_flushes += counters.xact.flushed_commits - counters.xact.wal_flushes;
        }
    }

    Reach& reach_;
    std::vector<std::string>* trace_;
    AnonymousMemory memory_{most_segment_bytes};
    Interleaver interleaver_;
    std::optional<Cluster> cluster_;
};

}

Exploration explore(const std::vector<Assignment>& given, std::uint64_t first_seed,
                    std::uint64_t seeds) {
    Exploration exploration;
    Designs designs(given);
    Explorer explorer(exploration.reach);
    for (std::uint64_t seed = first_seed; seed - first_seed < seeds; ++seed) {
        const TinyDesign& design = designs.of(seed);
        exploration.reach.designs.insert(design.name);
        if (const auto what = explorer.run(design, seed)) {
            // Tracing is slow, so it is left to a second run.
            exploration.failure = {seed, *what, design.name, design.sizes, trace_of(given, seed)};
            break;
        }
    }
    return exploration;
}

std::vector<std::string> trace_of(const std::vector<Assignment>& given, std::uint64_t seed) {
    Reach unused;
    std::vector<std::string> trace;
    Explorer(unused, &trace).run(Designs(given).of(seed), seed);
    return trace;
}

}
