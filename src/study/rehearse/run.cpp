#include "actors.hpp"
#include "traffic.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/core.h>

namespace pgcontend::rehearse {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t max_clients = 10'000;
constexpr Duration longest_run = 6h;
constexpr double max_steps = 2e9;
constexpr double max_arrivals = 2e8;
constexpr Duration default_work = 1ms;

// When the run is likely to end, for refusing a long one early.
Duration expected_length(const Settings& settings, const Migration& migration) {
    if (settings.time != Duration::zero()) return settings.time;
    Duration length{};
    for (const Script& transaction : migration.transactions) {
        length += transaction.delay;
        for (const Statement& statement : transaction.statements)
            length = std::min(length + statement.hold, 2 * longest_run);
    }
    length =
        migration.start + std::min(length, 2 * longest_run / settings.tenants) * settings.tenants;
    return std::min(length, migration.cancel.value_or(length));
}

class Rehearsal {
public:
    Rehearsal(const Settings& settings, const Workload& workload, const Migration& migration,
              const Population& traffic, std::uint32_t backends, std::uint32_t processors)
        : settings_(settings), migration_(migration), first_actor_(traffic.backends),
          stage_(settings, workload, backends, processors), traffic_(stage_, traffic),
          expected_length_(expected_length(settings, migration)) {
        stage_.cluster.prewarm(workload);
        for (const Script& blocker : migration.blockers)
            scheduler_.spawn(
                [&actor = add_actor(blocker.name), &blocker] { actor.block(blocker); });
        scheduler_.spawn(
            [&actor = add_actor(migration_name), &migration] { actor.migrate(migration); });
        scheduler_.around_park = [this](const Channel& channel) { notice_wait(channel); };
        for (const ClientGroup& group : workload.groups)
            rate_ += group.rate;
    }

    Timeline run() {
        while (!has_run_enough()) {
            advance();
            refuse_if_too_long();
        }
        timeline_.length = stage_.end = stage_.time();
        stage_.watcher.close(stage_.end);
        stage_.cluster.stop();
        traffic_.stop();
        scheduler_.finish();
        traffic_.summarize();
        return std::move(timeline_);
    }

private:
    Actor& add_actor(std::string_view name) {
        return actors_.emplace_back(stage_, first_actor_ + static_cast<Slot>(actors_.size()), name);
    }

    // A backend awaits a lock on its process latch, which is the only channel of interest.
    void notice_wait(const Channel& channel) {
        const std::span<WaitSlot> slots = stage_.cluster.wait_slots();
        const std::size_t index = (reinterpret_cast<std::uintptr_t>(&channel) -
                                   reinterpret_cast<std::uintptr_t>(slots.data())) /
                                  sizeof(WaitSlot);
        if (index >= slots.size() || &channel != &slots[index].latch) return;
        if (index < first_actor_)
            traffic_.notice_wait(static_cast<Slot>(index));
        else
            actors_[index - first_actor_].notice_wait();
    }

    void advance() {
        const Duration from = stage_.time();
        Duration to = from + tick;
        if (settings_.time != Duration::zero()) to = std::min(to, settings_.time);
        if (migration_.cancel && *migration_.cancel > from && *migration_.cancel <= to) {
            scheduler_.run_until(WaitScheduler::epoch + *migration_.cancel);
            actors_.back().cancel();
        }
        scheduler_.run_until(WaitScheduler::epoch + to);
        if (std::exchange(stage_.has_changed, false)) stage_.watcher.look(to);
    }

    // Unless it is given a time, a run ends a second after the migration, once the queues are gone.
    bool has_run_enough() const {
        const Duration time = stage_.time();
        if (settings_.time != Duration::zero()) return time >= settings_.time;
        if (timeline_.verdict == Verdict::unfinished) return time >= longest_run;
        if (time < timeline_.ended + 1s) return false;
        return !traffic_.is_held_up() ||
               time >= timeline_.ended + std::max<Duration>(timeline_.ended, 60s);
    }

    void refuse_if_too_long() const {
        const double so_far = to_seconds(stage_.time());
        const double whole = std::max(so_far, to_seconds(expected_length_));
        const auto steps = static_cast<double>(traffic_.steps());
        if (rate_ * whole > max_arrivals ||
            (steps > max_steps / 500 && steps * whole / so_far > max_steps))
            throw InputError(fmt::format(
                "{:.0f} s of this traffic is too much to rehearse; give a lower rate with -R, an "
                "earlier start, or a shorter time with -T",
                whole));
    }

    const Settings& settings_;
    const Migration& migration_;
    Slot first_actor_;
    Stage stage_;
    WaitScheduler& scheduler_ = stage_.scheduler;
    Timeline& timeline_ = stage_.timeline;
    Traffic traffic_;
    std::deque<Actor> actors_; // The migration is the last.
    Duration expected_length_;
    double rate_ = 0;
};

}

Timeline run(Settings settings, const Workload& workload, const Migration& migration,
             std::uint32_t processors) {
    if (settings.transactions != 0)
        settings.refuse("transactions", "a rehearsal runs for a time; use -T, or neither");
    if (settings.time > longest_run) settings.refuse("time", "a rehearsal may last 6 hours");
    if (expected_length(settings, migration) > longest_run)
        throw InputError("the migration would end after more than 6 hours; shorten its times, or "
                         "rehearse its beginning with -T");
    const Population traffic = population_of(settings, workload);
    if (traffic.clients > max_clients)
        settings.refuse("clients", "a rehearsal allows 10,000 clients");
    const auto backends =
        static_cast<std::uint32_t>(traffic.backends + migration.blockers.size() + 1);
    fit_connections(settings, backends);

    const bool guesses_work = !settings.is_given("work_per_transaction") &&
                              settings.single_client_tps == 0 && !has_timed_work(workload);
    if (guesses_work) settings.work_per_transaction = default_work;
    const double fastest_tps = 1 / to_seconds(Traffic::round_trip + mean_own_time(workload));
    if (settings.single_client_tps > 0)
        settings.work_per_transaction =
            from_seconds(std::max(1 / settings.single_client_tps - 1 / fastest_tps, 0.0));

    Timeline timeline =
        Rehearsal(settings, workload, migration, traffic, backends, processors).run();
    timeline.workload = workload.description;
    timeline.coverage = coverage_of(workload);
    timeline.clients = traffic.clients;
    timeline.processors = processors;
    timeline.seed = settings.seed;
    timeline.transactions = migration.transactions.size() * workload.tenants.count;
    if (timeline.verdict == Verdict::unfinished) timeline.ended = timeline.length;
    if (guesses_work)
        timeline.notes.emplace_back("each query is taken to need 1 ms of CPU, which decides how "
                                    "fast a queue drains; set work_per_transaction to your own");
    if (settings.single_client_tps > fastest_tps + 0.5)
        timeline.notes.push_back(fmt::format(
            "one client reaches only {:.0f} tps, not single_client_tps: a round trip and the "
            "workload's own times take that long",
            fastest_tps));
    if (timeline.stalls.unfinished > 0 && timeline.peak.total() > 0 && timeline.peak.on_locks == 0)
        timeline.notes.emplace_back(
            "the queue kept growing with no lock in the way: this rate is more than the server can "
            "serve, so the stalls are not the migration's alone; lower it with -R");
    else if (timeline.stalls.unfinished > 0)
        timeline.notes.push_back(
            fmt::format("the run ended with queries still queued ({}), so their stalls are cut "
                        "short; give a longer time with -T",
                        timeline.stalls.unfinished));
    return timeline;
}

}
