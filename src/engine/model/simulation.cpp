// A run is as short as it can be. Progress is counted in fractions of transactions, clients start
// out of phase, and the measured time is a whole number of rounds, in each of which the average
// backend completes one transaction; so even backends that fall into step give the right rate.

#include "simulation.hpp"

#include "../manifest.hpp"
#include "line_names.hpp"
#include "quiet_time.hpp"
#include "stopping_rule.hpp"
#include "timeline_recorder.hpp"

#include "pgcontend/workload/mix.hpp"

#include <cmath>

namespace pgcontend {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t least_warmup_effort = 150'000;
constexpr std::uint64_t most_effort_to_recover = 4'000'000;
constexpr std::uint64_t most_effort_to_discard = 20'000'000;
constexpr std::uint64_t most_effort_to_leak = 400'000'000;
constexpr int most_fresh_starts = 2;
// A backend's counters begin and end within a transaction, which must not show in their copies.
constexpr double least_rounds_of_quiet = 20;
// An LWLock is unfair, so the last few victims of a stall take as long as all the rest.
constexpr double share_of_stragglers = 0.1;
constexpr Duration longest_run = 10h;
constexpr Duration longest_phase = 1h; // Of a run whose length is not given.

// A long queue at a lock partition sustains itself, because its sleepers are slow to wake. So a
// server can have several steady states: no queue, or the queue at any of its busier partitions.
// Sooner or later Linux keeps a holder off its CPU for a few time slices, and the state that lasts
// after that is the one to plan for. Every run therefore begins with such a stall.
constexpr Duration first_stall = 10ms;

// The profiler saw only the transactions that were not skipped.
void scale_counts(std::vector<ProfiledLine>& lines, double factor) {
    const auto scale = [factor](std::uint64_t& count) {
        count = static_cast<std::uint64_t>(static_cast<double>(count) * std::max(factor, 1.0));
    };
    for (ProfiledLine& line : lines) {
        scale(line.retries);
        std::ranges::for_each(line.transfers, scale);
    }
}

class Simulation {
public:
    Simulation(const ModelInput& input, Precision precision, const ModelObserver& observer)
        : observer_(observer), precision_(precision), server_(input.machine),
          settings_(input.settings), workload_(input.workload),
          busiest_partition_(input.traffic.busiest_partition()),
          model_(input, settings_.profile ? &timeline_ : nullptr) {
        if (settings_.profile) machine_.report_to(lines_.emplace(model_.cluster.memory().size()));
    }

    Result run() {
        warm_up();
        measure();
        return result(model_.stop());
    }

private:
    bool has_length() const {
        return settings_.time != Duration::zero() || settings_.transactions != 0;
    }

    // Groups that start later need to know from the outset when warm-up ends.
    bool has_fixed_warmup() const {
        return (settings_.is_given("warmup") && has_length()) ||
               std::ranges::any_of(workload_.groups, [](const ClientGroup& group) {
                   return group.start.has_value();
               });
    }

    // Clients with a rate or a pause are spread out by it, and those in a pool by their queue.
    bool is_staggered() const {
        return !has_fixed_warmup() && !population_.pooled &&
               std::ranges::all_of(workload_.groups, [](const ClientGroup& group) {
                   return group.rate == 0 && group.think_time == Duration::zero();
               });
    }

    void warm_up() {
        cluster_.start(workload_, has_fixed_warmup() ? settings_.warmup : Cluster::until_told);
        latest_ = sample();
        const Instant start = latest_.time;
        const Duration stall =
            has_fixed_warmup() ? std::min(first_stall, settings_.warmup / 2) : first_stall;
        launch_backends(stall);
        if (has_fixed_warmup()) return advance_to(start + settings_.warmup);

        const Sample launched = latest_;
        if (busiest_partition_) recover_from(latest_.time + stall);
        if (settings_.is_given("warmup")) advance_to(start + settings_.warmup);
        // A dear round is not run twice, so the recovery counts as a part of it.
        if (is_staggered() && latest_.effort - launched.effort > 5 * least_warmup_effort)
            advance_while(
                [&](std::uint64_t) { return latest_.progress - launched.progress < 0.8 * round_; });
        else
            pass_rounds(is_staggered() ? 1 : 2);
        if (!has_length()) let_leaks_pile_up();
        cluster_.end_warmup();
    }

    void launch_backends(Duration stall) {
        const bool staggers = is_staggered();
        const Backend* leader = nullptr;
        std::uint32_t launched = 0;
        for (Slot slot = 0; slot < population_.backends; ++slot) {
            Backend& backend = backends_[slot];
            // Each joins when the first is that much further through its transaction.
            if (staggers && Client::numbered(slot, workload_, {}, 0).due != never) {
                constexpr std::uint64_t few_turns = 8;
                while (leader != nullptr && leader->progress() * round_ < launched &&
                       !is_interrupted() && machine_.run_for(1s, few_turns)) {
                }
                if (launched++ == 0) leader = &backend;
            }
            const bool stalls =
                busiest_partition_ && slot + 1 == population_.backends && stall > Duration::zero();
            model_.launch(slot, [this, &backend, stalls, stall] {
                if (stalls) backend.stall_lock_partition(*busiest_partition_, stall);
            });
        }
        latest_ = sample();
    }

    template <class Condition>
    void advance_while(Condition goes_on) {
        const Sample from = latest_;
        while (goes_on(latest_.effort - from.effort) && latest_.time - from.time < longest_phase &&
               advance()) {
        }
    }

    // Very long transactions meet every state within one round, so they get no second.
    void pass_rounds(double rounds) {
        const double from = latest_.progress;
        const std::uint64_t least_effort =
            least_warmup_effort / (precision_ == Precision::rough ? 3 : 1);
        advance_while([&](std::uint64_t effort) {
            const double wanted = effort > 10 * least_warmup_effort ? 1 : rounds;
            return latest_.progress - from < wanted * round_ || effort < least_effort;
        });
    }

    // Until the transactions that the stall delayed are over. Clients with a rate have a backlog
    // by then. If the server outpaces them, they would catch up in the end, so that is skipped.
    void recover_from(Instant end_of_stall) {
        advance_to(end_of_stall);
        if (total_rate(workload_) > 0) {
            Series busy(latest_);
            pass_rounds(2);
            busy.add(latest_);
            if (busy.rate() < total_rate(workload_) && latest_.oldest_due < end_of_stall) return;
            forgive_backlog(latest_.time);
        }
        const auto is_victim = [&](const Backend& backend) { return backend.due() < end_of_stall; };
        advance_while([&](std::uint64_t effort) {
            const auto victims = static_cast<double>(std::ranges::count_if(backends_, is_victim));
            return victims > share_of_stragglers * round_ && effort < most_effort_to_recover;
        });
        forgive_backlog(end_of_stall);
    }

    void forgive_backlog(Instant time) {
        for (Backend& backend : backends_)
            backend.forgive_backlog(time);
    }

    // Session locks that pile up have no steady state until the lock table is full, or every key
    // is taken.
    void let_leaks_pile_up() {
        if (!std::ranges::any_of(leaks_in(workload_), &Leak::piles_up)) return;
        while (latest_.effort < most_effort_to_leak) {
            const auto holds = cluster_.lock_table_fill().proclocks;
            const std::uint64_t stretch = latest_.effort / 8 + least_warmup_effort;
            advance_while([&](std::uint64_t effort) { return effort < stretch; });
            if (cluster_.lock_table_fill().proclocks <= holds) return;
        }
        notes_.emplace_back("session locks were still piling up when the run ended, and will fill "
                            "the lock table");
    }

    void measure() {
        begin_measuring();
        if (!quiet_.held_groups().empty()) measure_quiet_time();
        const Instant start = latest_.time;
        if (settings_.time != Duration::zero()) return advance_to(start + settings_.time);
        if (settings_.transactions == 0) return measure_until_steady({});
        while (advance())
            if (latest_.time - start > longest_run)
                settings_.refuse("transactions", "the model stops at 10 hours of virtual time");
    }

    void measure_quiet_time() {
        measure_until_steady(quiet_.held_groups());
        advance_while([&](std::uint64_t effort) {
            return measured_.transactions() < least_rounds_of_quiet * round_ &&
                   effort < most_effort_to_discard;
        });
        quiet_.release_jobs(measured_);
        if (!is_interrupted()) start_afresh();
    }

    void start_afresh() {
        cluster_.resume_warmup();
        next_report_ = never;
        pass_rounds(2);
        cluster_.end_warmup();
        begin_measuring();
    }

    void begin_measuring() {
        quiet_.forget_skips();
        measured_ = Series(latest_);
        reported_ = {};
        if (lines_) lines_->restart();
        timeline_.restart(latest_.time);
        const Duration interval = observer_.progress_interval;
        next_report_ = interval > Duration::zero() ? latest_.time + interval : never;
    }

    // A stretch whose rate was still changing was warm-up after all.
    void measure_until_steady(const std::vector<bool>& held_groups) {
        StoppingRule rule(workload_, cluster_, server_, round_, precision_, held_groups);
        for (int fresh_starts = 0;; ++fresh_starts) {
            const bool is_met = measure_whole_rounds(rule);
            if (!is_met || precision_ == Precision::rough || has_fixed_warmup() ||
                !rule.can_judge(measured_) || !measured_.is_drifting() ||
                measured_.effort() > most_effort_to_discard)
                break;
            if (fresh_starts == most_fresh_starts) {
                notes_.emplace_back("the rate was still changing when the run ended; give a time "
                                    "with -T");
                break;
            }
            start_afresh();
        }
        if (const auto doubt = rule.doubt(measured_);
            !doubt.empty() && !is_interrupted() && !is_stuck_ && held_groups.empty())
            notes_.emplace_back(doubt);
    }

    // False if it ended for another reason than the rule.
    bool measure_whole_rounds(StoppingRule& rule) {
        const Duration limit = std::min(longest_phase + rule.least_time(), longest_run);
        double rounds = 0;
        do {
            while (measured_.transactions() < (rounds + 1) * round_)
                if (measured_.time() >= limit || !advance()) return false;
            rounds = std::max(rounds + 1, std::floor(measured_.transactions() / round_));
        } while (!rule.is_met(measured_));
        return true;
    }

    void advance_to(Instant time) {
        while (latest_.time < time && !is_interrupted())
            if (!advance(time - latest_.time) && is_stuck_) {
                machine_.run(latest_.time = time);
                measured_.add(latest_);
            }
    }

    // Runs for a short while: long enough to be worth a look at every backend. False if nothing
    // will happen any more, or after an interrupt.
    bool advance(Duration limit = 1s) {
        if (is_interrupted()) return false;
        const std::uint64_t turns = 200 + std::uint64_t{4} * population_.backends;
        is_stuck_ = !machine_.run_for(std::min(limit, next_report_ - latest_.time), turns);
        if (is_stuck_) return false;
        measured_.add(quiet_.restored(latest_ = sample()));
        quiet_.skip_if_calm(latest_, round_, longest_phase - measured_.time());
        if (latest_.time >= next_report_) report_progress();
        return true;
    }

    bool is_interrupted() const {
        return observer_.interrupted != nullptr && *observer_.interrupted;
    }

    Sample sample() const {
        Sample sample{.time = machine_.now(), .effort = machine_.effort()};
        for (const Backend& backend : backends_) {
            sample.progress += backend.progress();
            sample.failed += static_cast<double>(backend.failed());
            sample.oldest_due = std::min(sample.oldest_due, backend.due());
        }
        return sample;
    }

    void report_progress() {
        Totals totals = cluster_.totals();
        observer_.on_progress(reported_, totals);
        reported_ = std::move(totals);
        next_report_ += observer_.progress_interval;
    }

    bool is_falling_behind() const {
        const auto lag = [](const Sample& at) {
            return at.time - std::min(at.oldest_due, at.time);
        };
        // Arrivals are random, so a short run may have had fewer.
        const double due = total_rate(workload_) * to_seconds(measured_.time());
        return measured_.transactions() < std::min(0.97 * due, due - 3 * std::sqrt(due)) &&
               lag(measured_.last()) > lag(measured_.first()) + measured_.time() / 50;
    }

    Result result(const ModelledMachine::Activities& simulated) const {
        const Totals counted = cluster_.totals();
        const auto [totals, activities, retries] =
            quiet_.restored(Stretch{counted, simulated, machine_.retries()});
        Result result = Manifest::of(settings_, workload_).result(totals);
        result.engine = Engine::model;
        result.interrupted = is_interrupted();

        Prediction prediction;
        const TransactionCounters all = result.all_groups();
        // A part of a transaction is worth nothing if most of them fail.
        const bool counts_parts = settings_.transactions == 0 && failures(all) <= all.commits;
        prediction.tps = counts_parts ? measured_.rate() : result.tps();
        if (const auto error = measured_.relative_error(); counts_parts && error)
            prediction.standard_error = std::hypot(*error, quiet_.relative_error());
        // Parts of transactions are fair only over whole rounds, which a given time may not be.
        if (!counts_parts || settings_.time != Duration::zero() || all.commits == 0)
            result.notes = length_cautions(result);
        result.notes.insert(result.notes.end(), notes_.begin(), notes_.end());
        if (is_falling_behind())
            result.notes.emplace_back("the rate is more than the server can do, so latency grows "
                                      "for as long as the run lasts");

        prediction.offered_tps = offered_rate(workload_);
        prediction.accesses = machine_.accesses();
        prediction.retries = quotient(retries, result.totals.kernel.transactions);
        for (std::size_t activity = 0; activity < activities.size(); ++activity)
            prediction.time_shares[activity] =
                result.share({.time = to_duration(activities[activity])});
        if (lines_) {
            prediction.lines =
                name_lines(lines_->lines(), cluster_, workload_,
                           prediction.time_shares[static_cast<std::size_t>(Activity::cache_lines)]);
            scale_counts(prediction.lines,
                         quotient(totals.kernel.transactions, counted.kernel.transactions));
            prediction.timeline = timeline_.spans();
        }
        result.prediction = std::move(prediction);
        return result;
    }

    const ModelObserver& observer_;
    Precision precision_;
    const Machine& server_;
    const Settings& settings_;
    const Workload& workload_;
    std::optional<std::uint32_t> busiest_partition_;
    std::optional<LineProfiler> lines_;
    TimelineRecorder timeline_;
    ModelledCluster model_;
    const Population& population_ = model_.population;
    Cluster& cluster_ = model_.cluster;
    ModelledMachine& machine_ = model_.machine;
    std::deque<Backend>& backends_ = model_.backends;
    double round_ = std::max(busy_backends(workload_, population_), 1U); // Transactions in one.
    // Whoever gives a length, or watches the progress, asks for every moment of it.
    QuietTime quiet_{model_, workload_,
                     !has_length() && !has_fixed_warmup() &&
                         observer_.progress_interval == Duration::zero()};

    Sample latest_;
    Series measured_{latest_};
    bool is_stuck_ = false; // Every backend has finished, or sleeps for good.
    std::vector<std::string> notes_;
    Instant next_report_ = never;
    Totals reported_;
};

}

Result simulate(const ModelInput& input, Precision precision, const ModelObserver& observer) {
    if (input.settings.time > longest_run || input.settings.warmup > longest_run / 2)
        input.settings.refuse(input.settings.time > longest_run ? "time" : "warmup",
                              "the model allows 10 hours of virtual time, and 5 of warm-up");
    return Simulation(input, precision, observer).run();
}

}
