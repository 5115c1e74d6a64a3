// A run is as short as it can be. Progress is counted in fractions of transactions, clients start
// out of phase, and the measured time is a whole number of rounds, in each of which the average
// backend completes one transaction; so even backends that fall into step give the right rate.

#include "simulation.hpp"

#include "modelled_machine.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/backend.hpp"

#include <cmath>
#include <deque>

namespace pgcontend {

namespace {

using namespace std::chrono_literals;

// The effort spent on a run whose length is not given, in shared memory accesses.
constexpr std::uint64_t least_warmup_accesses = 400'000;
constexpr std::uint64_t least_accesses = 1'500'000;
constexpr std::uint64_t enough_accesses = 8'000'000;
constexpr std::uint64_t most_accesses = 400'000'000; // For a rare transaction to be seen.
constexpr double stable_error = 0.007;
constexpr std::uint64_t least_of_each_transaction = 10;
constexpr Duration longest_run = 10h;
constexpr std::uint32_t max_modelled_backends = 10'000;
static_assert(max_modelled_backends <= ModelledMachine::max_backends);

struct Sample {
    Instant time;
    double progress = 0; // Transactions, by all backends.
    std::uint64_t accesses = 0;
};

double rate_between(const Sample& from, const Sample& to) {
    return quotient(to.progress - from.progress, to_seconds(to.time - from.time));
}

// The standard error of the rate, over the rate, from the means of a few batches.
double relative_error(const std::vector<Sample>& samples) {
    constexpr std::size_t batches = 8;
    if (samples.size() <= batches) return HUGE_VAL;
    const double mean = rate_between(samples.front(), samples.back());
    const auto edge = [&](std::size_t batch) {
        return samples[batch * (samples.size() - 1) / batches];
    };
    double squares = 0;
    for (std::size_t batch = 0; batch < batches; ++batch)
        squares += std::pow(rate_between(edge(batch), edge(batch + 1)) - mean, 2);
    return mean > 0 ? std::sqrt(squares / (batches * (batches - 1))) / mean : HUGE_VAL;
}

class Simulation {
public:
    explicit Simulation(const SimulationInput& input)
        : input_(input), settings_(input.settings), workload_(input.workload),
          population_(population_of(settings_, workload_)), cluster_(settings_, population_),
          machine_(input.machine, cluster_.memory(), population_.backends, settings_.seed) {
        machine_.set_footprint(input.footprint_bytes, settings_.work_per_transaction);
        cluster_.prewarm(workload_);
        for (Slot slot = 0; slot < population_.backends; ++slot)
            backends_.emplace_back(cluster_, workload_, slot, Inheritance{&input.memory}).prewarm();

        std::uint32_t working = 0;
        for (const ClientGroup& group : workload_.groups) {
            working += group.mix.empty() ? 0 : group.clients;
            last_start_ = std::max(last_start_, group.start.value_or(Duration::zero()));
        }
        round_ = std::clamp(working, 1U, population_.backends);
    }

    Result run() {
        warm_up();
        const ModelledMachine::Activities before = machine_.activities();
        samples_ = {latest_};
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
        const Instant give_up = start + std::min(longest_run / 10 + 2 * last_start_, longest_run);
        for (double rounds = 1;; ++rounds) {
            while (latest_.progress < samples_.front().progress + rounds * round_) {
                missed_rare_work_ = latest_.time >= give_up && !has_seen_everything();
                if (latest_.time >= give_up || !advance()) return;
            }
            rounds = std::max(rounds,
                              std::floor((latest_.progress - samples_.front().progress) / round_));
            if (has_run_enough()) return;
        }
    }

    bool has_run_enough() {
        const std::uint64_t accesses = latest_.accesses - samples_.front().accesses;
        if (accesses < least_accesses) return false;
        if (!has_seen_everything()) {
            missed_rare_work_ = accesses >= most_accesses;
            return missed_rare_work_;
        }
        return accesses >= enough_accesses || relative_error(samples_) < stable_error;
    }

    // A rare transaction, such as DDL, may decide the outcome.
    bool has_seen_everything() const {
        if (latest_.time - samples_.front().time < 2 * last_start_) return false;
        if (workload_.groups.size() == 1 && workload_.groups.front().mix.size() == 1) return true;
        for (std::uint32_t index = 0; index < workload_.groups.size(); ++index) {
            const std::vector<WeightedTransaction>& mix = workload_.groups[index].mix;
            double total = 0;
            double rarest = HUGE_VAL;
            for (const WeightedTransaction& entry : mix) {
                total += entry.weight;
                if (entry.weight > 0) rarest = std::min(rarest, entry.weight);
            }
            if (!mix.empty() && static_cast<double>(cluster_.transactions_ended(index)) * rarest <
                                    least_of_each_transaction * total)
                return false;
        }
        return true;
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

        if (!samples_.empty() && settings_.time == Duration::zero() && settings_.transactions == 0)
            samples_.push_back(latest_);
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
        Result result;
        result.engine = Engine::model;
        result.settings = settings_;
        result.workload = workload_.description;
        for (const ClientGroup& group : workload_.groups)
            result.groups.push_back({group.name, group.clients});
        result.backends = population_.backends;
        result.regions = Cluster::plan(settings_, population_);
        result.shared_memory_bytes = cluster_.memory().size();
        result.totals = cluster_.totals();

        Prediction prediction;
        prediction.tps = result.tps();
        const TransactionCounters all = result.all_groups();
        const bool counts_parts = settings_.transactions == 0 && failures(all) == 0;
        if (counts_parts) prediction.tps = rate_between(samples_.front(), latest_);
        // Parts of transactions are fair only over whole rounds, which a given time may not be.
        if (!counts_parts || settings_.time != Duration::zero() || all.commits == 0)
            result.notes = length_cautions(result);
        prediction.accesses = machine_.accesses();

        const Instant end = std::min(latest_.time, cluster_.stopped_at());
        const double all_time =
            static_cast<double>(to_ticks(end - samples_.front().time)) * population_.backends;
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
    double round_ = 1; // Transactions in one.
    Duration last_start_{};

    Duration stride_ = 1us;
    Sample latest_;
    std::vector<Sample> samples_; // Since warm-up.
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
