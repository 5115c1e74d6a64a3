// A run is as short as it can be. Progress is counted in fractions of transactions, clients start
// out of phase, and the measured time is a whole number of rounds, in each of which the average
// backend completes one transaction; so even backends that fall into step give the right rate.

#include "simulation.hpp"

#include "../manifest.hpp"
#include "modelled_machine.hpp"
#include "stopping_rule.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/backend.hpp"
#include "pgcontend/workload/mix.hpp"

#include <cmath>
#include <deque>

namespace pgcontend {

namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t least_warmup_accesses = 400'000;
constexpr Duration longest_run = 10h;
constexpr std::uint32_t max_modelled_backends = 10'000;
static_assert(max_modelled_backends <= ModelledMachine::max_backends);

class Simulation {
public:
    explicit Simulation(const SimulationInput& input)
        : input_(input), settings_(input.settings), workload_(input.workload),
          population_(population_of(settings_, workload_)), cluster_(settings_, population_),
          machine_(input.machine, cluster_.memory(), population_.backends,
                   busy_backends(workload_, population_), settings_.seed) {
        machine_.set_footprint(input.footprint_bytes, settings_.work_per_transaction);
        cluster_.prewarm(workload_);
        const std::vector<std::uint32_t> tenants = working_tenants(workload_);
        for (Slot slot = 0; slot < population_.backends; ++slot)
            backends_.emplace_back(cluster_, workload_, slot, Inheritance{&input.memory})
                .prewarm(tenants);
    }

    Result run() {
        warm_up();
        const ModelledMachine::Activities before = machine_.activities();
        first_ = latest_;
        next_report_ = latest_.time + report_interval();
        measure();

        const ModelledMachine::Activities after = machine_.activities();
        cluster_.stop();
        machine_.finish();
        ensure(cluster_.is_idle(), "a modelled run left something locked or pinned");
        return result(before, after);
    }

private:
    // Groups that start later need to know from the outset when warm-up ends.
    bool has_fixed_warmup() const {
        return settings_.is_given("warmup") ||
               std::ranges::any_of(workload_.groups, [](const ClientGroup& group) {
                   return group.start.has_value();
               });
    }

    // Only clients that run flat out would stay in step, and only they lose nothing by waiting.
    bool is_staggered() const {
        const ClientGroup& group = workload_.groups.front();
        return !has_fixed_warmup() && !population_.pooled && workload_.groups.size() == 1 &&
               !group.mix.empty() && group.rate == 0 && group.think_time == Duration::zero();
    }

    void warm_up() {
        cluster_.start(workload_, has_fixed_warmup() ? settings_.warmup : Cluster::until_told);
        latest_ = sample();
        const Instant start = latest_.time;

        // Each joins when the first is that much further through its transaction.
        for (Slot slot = 0; slot < population_.backends; ++slot) {
            while (is_staggered() && backends_.front().progress() * round_ < slot && advance()) {
            }
            machine_.launch([&backend = backends_[slot]] { backend.run(); });
        }

        if (has_fixed_warmup()) return advance_to(start + settings_.warmup);
        const double rounds = is_staggered() ? 1 : 2;
        while ((latest_.progress < rounds * round_ || latest_.accesses < least_warmup_accesses) &&
               latest_.time - start < longest_run / 10 && advance()) {
        }
        cluster_.end_warmup();
    }

    void measure() {
        const Instant start = latest_.time;
        if (settings_.time != Duration::zero()) return advance_to(start + settings_.time);
        if (settings_.transactions != 0) {
            while (advance())
                if (latest_.time - start > longest_run)
                    settings_.refuse("transactions", "the model stops at 10 hours of virtual time");
            return;
        }
        measure_whole_rounds();
    }

    void measure_whole_rounds() {
        StoppingRule rule(workload_, cluster_, first_);
        const Instant give_up =
            first_.time + std::min(longest_run / 10 + rule.least_time(), longest_run);
        double rounds = 0;
        do {
            while (latest_.progress < first_.progress + (rounds + 1) * round_) {
                missed_rare_work_ = latest_.time >= give_up && !rule.has_seen_everything();
                if (latest_.time >= give_up || !advance()) return;
                rule.add(latest_);
            }
            rounds =
                std::max(rounds + 1, std::floor((latest_.progress - first_.progress) / round_));
        } while (!rule.is_met());
        missed_rare_work_ = !rule.has_seen_everything();
    }

    void advance_to(Instant time) {
        while (latest_.time < time)
            if (!advance(time - latest_.time)) latest_.time = machine_.idle_until(time);
    }

    // Runs for a short while: long enough to be worth a look at every backend. False if nothing
    // will happen any more.
    bool advance(Duration limit = longest_run) {
        const Duration until_report = next_report_ - latest_.time;
        if (!machine_.run_for(std::min({stride_, limit, until_report}))) return false;
        const Sample before = std::exchange(latest_, sample());

        const std::uint64_t worthwhile = 1000 + std::uint64_t{20} * population_.backends;
        const std::uint64_t accesses = latest_.accesses - before.accesses;
        if (accesses < worthwhile) stride_ = std::min<Duration>(stride_ * 3 / 2, 1s);
        if (accesses > 2 * worthwhile) stride_ = std::max<Duration>(stride_ / 2, 50ns);

        if (latest_.time >= next_report_) report_progress();
        return true;
    }

    Sample sample() const {
        double progress = 0;
        for (const Backend& backend : backends_)
            progress += backend.progress();
        return {machine_.now(), progress, machine_.accesses()};
    }

    Duration report_interval() const {
        return input_.observer != nullptr ? input_.observer->progress_interval : 2 * longest_run;
    }

    void report_progress() {
        Totals totals = cluster_.totals();
        input_.observer->on_progress(reported_, totals);
        reported_ = std::move(totals);
        next_report_ += report_interval();
    }

    Result result(const ModelledMachine::Activities& before,
                  const ModelledMachine::Activities& after) const {
        Result result = Manifest::of(settings_, workload_).result(cluster_.totals());
        result.engine = Engine::model;

        Prediction prediction;
        prediction.tps = result.tps();
        const TransactionCounters all = result.all_groups();
        const bool counts_parts = settings_.transactions == 0 && failures(all) == 0;
        if (counts_parts) prediction.tps = rate_between(first_, latest_);
        // Parts of transactions are fair only over whole rounds, which a given time may not be.
        if (!counts_parts || settings_.time != Duration::zero() || all.commits == 0)
            result.notes = length_cautions(result);
        prediction.accesses = machine_.accesses();

        const Instant end = std::min(latest_.time, cluster_.stopped_at());
        const double all_time =
            static_cast<double>(to_ticks(end - first_.time)) * population_.backends;
        for (std::size_t activity = 0; activity < after.size(); ++activity)
            prediction.time_shares[activity] =
                quotient(after[activity] - before[activity], all_time);
        result.prediction = prediction;

        if (missed_rare_work_)
            result.notes.emplace_back("the run ended before its rarest transaction was seen often, "
                                      "so its effect may be missing; give a time with -T");
        return result;
    }

    const SimulationInput& input_;
    const Settings& settings_;
    const Workload& workload_;
    Population population_;
    AnonymousCluster cluster_;
    ModelledMachine machine_;
    std::deque<Backend> backends_;
    double round_ = std::max(busy_backends(workload_, population_), 1U); // Transactions in one.

    Duration stride_ = 1us;
    Sample first_; // At the end of warm-up.
    Sample latest_;
    bool missed_rare_work_ = false;
    Instant next_report_ = never;
    Totals reported_;
};

}

Result simulate(const SimulationInput& input) {
    if (input.settings.time > longest_run || input.settings.warmup > longest_run / 2)
        input.settings.refuse(input.settings.time > longest_run ? "time" : "warmup",
                              "the model allows 10 hours of virtual time, and 5 of warm-up");
    if (population_of(input.settings, input.workload).backends > max_modelled_backends)
        input.settings.refuse("clients",
                              "the model allows 10,000 backends; use pool_size for more");
    return Simulation(input).run();
}

}
