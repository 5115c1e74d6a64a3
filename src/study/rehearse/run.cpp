#include "watcher.hpp"

#include "pgcontend/backend/population.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/engine/single_client.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/core.h>

namespace pgcontend::rehearse {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t max_clients = 10'000;
constexpr Duration longest_run = 6h;
constexpr double max_effort = 2e10;
constexpr double max_arrivals = 2e8;
constexpr Duration default_work = 1ms;

// When the run is likely to end, for refusing a long one early.
Duration expected_length(const Settings& settings, const Migration& migration) {
    if (settings.time != Duration::zero()) return settings.time;
    const Workload& workload = migration.workload;
    const ClientGroup& group = workload.groups.back();
    double seconds = 0;
    for (const WeightedTransaction& entry : group.mix) {
        seconds += to_seconds(entry.after);
        for (const Step& step : workload.transactions[entry.transaction].steps)
            if (const auto* sleep = std::get_if<step::Sleep>(&step))
                seconds += to_seconds(sleep->time);
    }
    const Duration length = *group.start + from_seconds(std::min(seconds * workload.tenants.count,
                                                                 2 * to_seconds(longest_run)));
    return std::min(length, migration.cancel.value_or(length));
}

// Enough cores for every backend, none of which slows another.
Machine core_for_each(std::uint32_t backends) {
    Machine machine;
    machine.cores_per_socket = std::min(backends, thread_limit);
    machine.cores_per_cluster = 8;
    machine.threads_per_core = 1;
    machine.shared_clock_slowdown = machine.all_core_slowdown = 0;
    machine.client_time = {};
    return machine;
}

// The traffic, less the migration's groups, as one client would run it.
Workload for_one_client(Workload workload) {
    const std::vector<double> shares = transaction_shares(workload);
    ClientGroup alone{.name = "alone", .mix = {}, .start = {}};
    for (std::uint32_t number = 0; number < shares.size(); ++number)
        if (shares[number] > 0) alone.mix.push_back({number, shares[number]});
    workload.groups = {alone};
    return workload;
}

void settle_work(Settings& settings, const Workload& workload, const Machine& machine,
                 Timeline& timeline) {
    if (settings.single_client_tps > 0) {
        Curve trial{
            machine, {settings}, [&](Workload& loaded) { loaded = for_one_client(workload); }};
        trial.points.front().workload_file.clear();
        const Duration bare = predict_bare_time({trial}).front();
        const Duration work = work_left_by(bare, settings.single_client_tps);
        settings.work_per_transaction = std::max(work, Duration::zero());
        if (work < Duration::zero())
            timeline.notes.push_back(
                fmt::format("one client reaches only {:.0f} tps, not single_client_tps: the "
                            "workload's own steps take that long",
                            1 / to_seconds(bare)));
    } else if (!settings.is_given("work_per_transaction") && !has_timed_work(workload)) {
        settings.work_per_transaction = default_work;
        timeline.notes.emplace_back("each query is taken to need 1 ms of CPU, which decides how "
                                    "fast a queue drains; set work_per_transaction to your own");
    }
}

class Rehearsal {
public:
    // The backends get no length: the rehearsal ends the run itself.
    Rehearsal(const Machine& machine, const Settings& settings, const Migration& migration,
              Until until, Timeline& timeline)
        : until_(until), length_(settings.time),
          expected_length_(expected_length(settings, migration)), settings_(untimed(settings)),
          migration_(migration), timeline_(timeline), watcher_(settings_, migration, timeline),
          server_(machine, settings_, migration.workload, watcher_) {
        watcher_.watch(server_);
    }

    void run() {
        while (!has_run_enough()) {
            advance();
            refuse_if_too_long();
        }
        timeline_.length = server_.time();
        if (timeline_.verdict == Verdict::unfinished) timeline_.ended = timeline_.length;
        watcher_.end();
        server_.stop();
        watcher_.close();
    }

private:
    static Settings untimed(Settings settings) {
        settings.time = {};
        return settings;
    }

    void advance() {
        const Duration from = server_.time();
        const Duration to =
            length_ == Duration::zero() ? from + tick : std::min(from + tick, length_);
        if (migration_.cancel && *migration_.cancel > from && *migration_.cancel <= to) {
            server_.run_until(*migration_.cancel);
            watcher_.note_cancellation();
            server_.cancel(population_of(settings_, migration_.workload).backends - 1);
        }
        server_.run_until(to);
        if (const auto session = watcher_.session_to_cancel()) server_.cancel(*session);
        watcher_.look();
    }

    // Unless it is given a time, a run ends a second after the migration, once the queues are gone.
    bool has_run_enough() const {
        const Duration time = server_.time();
        if (length_ != Duration::zero()) return time >= length_;
        if (timeline_.verdict == Verdict::unfinished) return time >= longest_run;
        if (until_ == Until::migration_ends) return true;
        if (time < timeline_.ended + 1s) return false;
        return !watcher_.is_held_up() ||
               time >= timeline_.ended + std::max<Duration>(timeline_.ended, 60s);
    }

    void refuse_if_too_long() const {
        const double rate = total_rate(migration_.workload);
        const double so_far = to_seconds(server_.time());
        const double whole = std::max(so_far, to_seconds(expected_length_));
        const auto effort = static_cast<double>(server_.effort());
        if (rate * whole > max_arrivals ||
            (effort > max_effort / 500 && effort * whole / so_far > max_effort))
            throw InputError(fmt::format(
                "{:.0f} s of this traffic is too much to rehearse; give a lower rate with -R, an "
                "earlier start, or a shorter time with -T",
                whole));
    }

    Until until_;
    Duration length_;
    Duration expected_length_;
    Settings settings_;
    const Migration& migration_;
    Timeline& timeline_;
    Watcher watcher_;
    ModelledServer server_;
};

}

Timeline run(Settings settings, const Migration& migration, const std::optional<Machine>& given,
             Until until) {
    if (settings.transactions != 0)
        settings.refuse("transactions", "a rehearsal runs for a time; use -T, or neither");
    if (settings.time > longest_run) settings.refuse("time", "a rehearsal may last 6 hours");
    if (expected_length(settings, migration) > longest_run)
        throw InputError("the migration would end after more than 6 hours; shorten its times, or "
                         "rehearse its beginning with -T");
    const Workload& workload = migration.workload;
    const Population population = population_of(settings, workload);
    if (population.clients - population.direct > max_clients)
        settings.refuse("clients", "a rehearsal allows 10,000 clients");
    // The sessions that a rehearsal adds to the traffic always get a connection.
    if (population.backends <= settings.max_connections + population.direct + 1)
        settings.max_connections = std::max(settings.max_connections, population.backends);
    fit_connections(settings, population.backends);

    Timeline timeline;
    timeline.workload = workload.description;
    timeline.coverage = coverage_of(workload);
    timeline.clients = population.clients - population.direct;
    timeline.processors = given ? given->cores() : 0;
    timeline.seed = settings.seed;
    timeline.transactions = workload.groups.back().mix.size() * workload.tenants.count;

    const Machine machine = given.value_or(core_for_each(population.backends));
    settle_work(settings, workload, machine, timeline);
    Rehearsal(machine, settings, migration, until, timeline).run();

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
