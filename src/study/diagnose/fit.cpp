#include "fit.hpp"

#include "../advise/trials.hpp"
#include "pgcontend/output/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace pgcontend::diagnosis {
namespace {

constexpr int most_rounds = 10;
constexpr double least_cpu_share = 0.02;
constexpr double most_cpu_share = 1.5;
// Where commits share a flush, each waits for the one under way and then for its own.
constexpr double least_flush_share = 0.3;
constexpr double most_flush_share = 1.5;
constexpr Duration most_wake_delay = std::chrono::milliseconds(2);

constexpr double close_enough = 1.1;
constexpr double ratio_that_agrees = 1.3;
constexpr double share_that_agrees = 0.15;
constexpr double sessions_that_agree = 0.25; // A lightly loaded server's samples are this noisy.
constexpr double share_worth_showing = 0.02;

bool is_within(double a, double b, double ratio) {
    return a <= b * ratio && b <= a * ratio;
}

// Every statement named the same row, or there is no other.
bool is_certain(const Hotspot& hotspot) {
    return hotspot.shares.front() > 0.999 &&
           (hotspot.basis == Hotspot::Basis::keys || hotspot.basis == Hotspot::Basis::table_size);
}

// A sleeper that is due but has no CPU yet may count as either. And where rows are the main wait,
// each commit wakes a crowd that queues for the lock table and the row's page on its way back.
std::vector<Spent> judged_with(Spent spent, const Sessions& seen) {
    if (spent == Spent::cpu || spent == Spent::sleep) return {Spent::cpu, Spent::sleep};
    std::vector crowd{Spent::rows, Spent::lock_manager, Spent::lwlocks};
    if (seen.most_active() == Spent::rows && std::ranges::count(crowd, spent) > 0) return crowd;
    return {spent};
}

// A modelled run, as a watch would have seen it.
struct Modelled {
    Modelled(const Result& result, unsigned release)
        : tps(result.tps()), accesses(result.prediction->accesses) {
        const auto& activities = result.prediction->time_shares;
        active[no_wait] = std::reduce(activities.begin(), activities.end()) * result.backends;
        for (std::size_t event = 1; event < wait_event_names.size(); ++event)
            if (const WaitEventName& name = wait_event_names[event]; name.type != "Client")
                active[fmt::format("{}:{}", name.type, name.in_release(release))] =
                    result.share(result.totals.kernel.waits[event]) * result.backends;
        for (const auto& [label, count] : active)
            sessions[spent_under(label)] += count;
        for (const HotRows& rows : result.hot_rows)
            row_waiters[rows.table] += rows.wait_share * result.backends;
    }

    double tps;
    std::uint64_t accesses;
    Measures::ByWait active;
    Sessions sessions;
    std::map<std::string, double> row_waiters; // By table.
};

// How many checks fail, and then how far off the rate is.
std::pair<std::ptrdiff_t, double> distance_of(const Fit& fit) {
    const Check& tps = fit.checks.front();
    return {std::ranges::count(fit.checks, false, &Check::agrees),
            std::abs(tps.observed - tps.modelled)};
}

class Fitter {
public:
    Fitter(const Subject& subject, const Question& question, bool knows_cores)
        : subject_(subject), question_(question), knows_cores_(knows_cores),
          seen_(subject.traffic.sessions()), guess_(subject.replica.first_guess()),
          unknowns_(guess_), brackets_(guess_.heat.size(), {0, 2}) {
        if (knows_cores && seen_[Spent::cpu] > question.machine.threads())
            unknowns_.cpu_share =
                std::max(question.machine.threads() / seen_[Spent::cpu], least_cpu_share);
    }

    // A step can take the model over a cliff, as when a later wake-up starves a waiter for good. So
    // if the last round disagrees, the nearest one stands.
    Fit fit() {
        std::optional<Fit> nearest;
        for (int round = 1;; ++round) {
            const Curve curve{with_wake_delay(question_.machine, unknowns_.wake_delay),
                              {subject_.replica.settings(unknowns_)}};
            const Modelled model(advising::run_curves(question_, "runs to fit", {curve}).front(),
                                 subject_.recording.release);
            Fit latest{unknowns_, describe_fitted(), compare(model), model.accesses};
            if (!nearest || latest.agrees() || distance_of(latest) < distance_of(*nearest))
                nearest = std::move(latest);
            if (round == most_rounds || !adjust(model)) return std::move(*nearest);
        }
    }

private:
    // Clients that run flat out are all somewhere, so only the time for each transaction tells.
    double at_seen_rate(double sessions, const Modelled& model) const {
        if (!subject_.replica.is_flat_out()) return sessions;
        return sessions * quotient(subject_.traffic.rate(), model.tps);
    }

    // The factor that would bring the model's time on something to the server's. 1: it is close.
    double correction(Spent spent, const Modelled& model) const {
        const double modelled = at_seen_rate(model.sessions[spent], model);
        if (modelled == 0 || is_within(seen_[spent], modelled, close_enough) ||
            std::abs(seen_[spent] - modelled) < share_worth_showing * seen_.busy())
            return 1;
        return seen_[spent] / modelled;
    }

    // By bisection, since waits rise with heat but far from in proportion. A shape that was seen is
    // only given up if the waits plainly contradict it, and those for all rows together do too,
    // since a queue for one table's row may form at another's.
    void adjust_heat(std::size_t number, const Modelled& model) {
        const Hotspot& hotspot = subject_.contention.hotspots[number];
        if (hotspot.shares.empty()) return;
        double waiters = model.sessions[Spent::advisory];
        if (hotspot.table != 0) {
            const Catalog& catalog = subject_.recording.catalog;
            const auto found = model.row_waiters.find(
                catalog.relation(catalog.with_partitions(hotspot.table).back()).name);
            waiters = found != model.row_waiters.end() ? found->second : 0;
        }
        waiters = at_seen_rate(waiters, model);

        double& heat = unknowns_.heat[number];
        const bool is_trusted = heat == 1 && hotspot.basis != Hotspot::Basis::waits;
        const Spent kind = hotspot.table == 0 ? Spent::advisory : Spent::rows;
        if (is_trusted &&
            (hotspot.waiters < seen_[kind] / 2 || is_certain(hotspot) ||
             is_within(at_seen_rate(model.sessions[kind], model), seen_[kind], ratio_that_agrees)))
            return;
        const double noise = is_trusted ? sessions_that_agree : 0.01;
        if (is_within(waiters, hotspot.waiters, is_trusted ? ratio_that_agrees : close_enough) ||
            std::abs(waiters - hotspot.waiters) < noise ||
            (waiters < hotspot.waiters && heat >= 1 && hotspot.shares.front() > 0.999))
            return;
        auto& [low, high] = brackets_[number];
        (waiters < hotspot.waiters ? low : high) = heat;
        heat = (low + high) / 2;
    }

    // A lock that is never free sets the pace. Between its holders it waits for the next to get a
    // CPU, which pg_stat_activity shows as more of the wait for the lock.
    void adjust_wake_delay(const Modelled& model) {
        constexpr double worth_fitting = 1.2;
        constexpr double wakes_a_turn = 1.5;
        const double tps = subject_.traffic.rate();
        const bool has_begun = unknowns_.wake_delay > Duration::zero();
        if (!subject_.replica.is_flat_out() || model.tps == 0 ||
            seen_.queued() - seen_[Spent::commit] < seen_.active() / 2 ||
            is_within(model.tps, tps, has_begun ? close_enough : worth_fitting))
            return;
        unknowns_.wake_delay = std::clamp(
            unknowns_.wake_delay + from_seconds((1 / tps - 1 / model.tps) / wakes_a_turn),
            Duration::zero(), most_wake_delay);
    }

    // False if there is nothing left to adjust. The times come first, since the waits for a row
    // follow from how long it is held.
    bool adjust(const Modelled& model) {
        const Unknowns before = unknowns_;
        if (knows_cores_)
            unknowns_.cpu_share = std::clamp(unknowns_.cpu_share * correction(Spent::cpu, model),
                                             least_cpu_share, most_cpu_share);
        const double most_flush = std::min(to_seconds(guess_.flush_time) * most_flush_share, 1.0);
        unknowns_.flush_time = from_seconds(
            std::clamp(to_seconds(unknowns_.flush_time) * correction(Spent::commit, model),
                       to_seconds(guess_.flush_time) * least_flush_share, most_flush));
        const bool times_moved =
            unknowns_.cpu_share != before.cpu_share || unknowns_.flush_time != before.flush_time;
        constexpr int rounds_for_times = 2;
        if (times_moved && ++rounds_on_times_ <= rounds_for_times) return true;

        for (std::size_t number = 0; number < unknowns_.heat.size(); ++number)
            if (unknowns_.wake_delay == Duration::zero()) adjust_heat(number, model);
        if (unknowns_.heat != before.heat) return true;
        adjust_wake_delay(model);
        return times_moved || unknowns_.wake_delay != before.wake_delay;
    }

    bool is_heat_fitted(std::size_t number) const {
        return unknowns_.heat[number] != 1 ||
               subject_.contention.hotspots[number].basis == Hotspot::Basis::waits;
    }

    std::vector<Fitted> describe_fitted() const {
        using output::percent;
        const auto in_ms = [](Duration time, double share = 1) {
            return output::figure(to_milliseconds(time) * share) + " ms";
        };
        std::vector<Fitted> fitted;
        if (unknowns_.cpu_share != 1)
            fitted.push_back({"computing, as a share of the time with no wait event",
                              percent(unknowns_.cpu_share),
                              percent(least_cpu_share) + " to " + percent(most_cpu_share)});
        if (guess_.flush_time > Duration::zero())
            fitted.push_back({"the time of a flush of WAL", in_ms(unknowns_.flush_time),
                              in_ms(guess_.flush_time, least_flush_share) + " to " +
                                  in_ms(guess_.flush_time, most_flush_share)});
        if (unknowns_.wake_delay > Duration::zero())
            fitted.push_back({"the delay before a woken session runs", in_ms(unknowns_.wake_delay),
                              "0 to " + in_ms(most_wake_delay)});
        const Workload workload = subject_.replica.workload(unknowns_);
        for (std::size_t number = 0; number < unknowns_.heat.size(); ++number) {
            if (!is_heat_fitted(number)) continue;
            const std::vector<double>& shares = workload.distributions[number].frequencies;
            fitted.push_back(
                {"the hottest key's share in " + subject_.contention.hotspots[number].name,
                 percent(shares.empty() ? 0 : shares.front()), "0% to 100%"});
        }
        return fitted;
    }

    Check::Basis basis_of(Spent spent) const {
        if (spent == Spent::cpu && unknowns_.cpu_share != 1) return Check::Basis::fitted;
        if (spent == Spent::cpu || spent == Spent::sleep) return Check::Basis::given;
        if (spent == Spent::commit || unknowns_.wake_delay > Duration::zero())
            return Check::Basis::fitted;
        for (std::size_t number = 0; number < unknowns_.heat.size(); ++number)
            if (const bool is_table = subject_.contention.hotspots[number].table != 0;
                is_heat_fitted(number) && spent == (is_table ? Spent::rows : Spent::advisory) &&
                subject_.contention.hotspots[number].waiters >= seen_[spent] / 4)
                return Check::Basis::fitted;
        return Check::Basis::predicted;
    }

    // A class is judged whole: a row's waiters pass back and forth between its two wait events.
    std::vector<Check> compare(const Modelled& model) const {
        const auto replayed_as = [](Spent spent) {
            return spent == Spent::outside ? Spent::sleep : spent;
        };
        Sessions seen = subject_.measures.sessions;
        seen[Spent::sleep] += std::exchange(seen[Spent::outside], 0);
        const double active = std::max(seen.active(), model.sessions.active());
        const double slack = std::max(share_that_agrees * active, sessions_that_agree);

        // The totals are evidence only as far as the waits that make them up are.
        const Check::Basis totals = basis_of(seen.most_active());
        const bool keeps_rate = is_within(model.tps, subject_.traffic.rate(), close_enough);
        const double tps = subject_.traffic.rate();
        std::vector<Check> checks{
            {"tps", tps, model.tps, is_within(tps, model.tps, ratio_that_agrees),
             !subject_.replica.is_flat_out() && keeps_rate ? Check::Basis::given : totals},
            {"active_sessions", seen.active(), model.sessions.active(),
             is_within(seen.active(), model.sessions.active(), ratio_that_agrees) ||
                 std::abs(seen.active() - model.sessions.active()) <= slack,
             totals}};

        Measures::ByWait observed = subject_.measures.active;
        Measures::ByWait modelled = model.active;
        modelled.erase("Timeout:PgSleep");
        for (const auto& [label, count] : modelled)
            observed.try_emplace(label, 0);
        const auto of_class = [&](const Sessions& sessions, Spent spent) {
            double sum = 0;
            for (const Spent member : judged_with(spent, seen))
                sum += sessions[member];
            return sum;
        };
        for (const auto& [label, count] : observed) {
            const Spent spent = replayed_as(spent_under(label));
            if (spent == Spent::sleep)
                modelled[label] = model.sessions[spent] * quotient(count, seen[spent]);
            if (std::max(count, modelled[label]) < share_worth_showing * active || active == 0)
                continue;
            const double real = of_class(seen, spent), ours = of_class(model.sessions, spent);
            const bool is_minor = basis_of(spent) == Check::Basis::predicted &&
                                  std::min(seen[spent], model.sessions[spent]) < slack;
            checks.push_back(
                {label, count, modelled[label],
                 std::abs(real - ours) <= slack || is_within(real, ours, ratio_that_agrees),
                 is_minor ? Check::Basis::minor : basis_of(spent)});
        }
        std::ranges::stable_sort(checks.begin() + 2, checks.end(), std::greater{},
                                 &Check::observed);
        return checks;
    }

    const Subject& subject_;
    const Question& question_;
    bool knows_cores_;
    Sessions seen_;
    Unknowns guess_;
    Unknowns unknowns_;
    std::vector<std::pair<double, double>> brackets_; // Of each heat.
    int rounds_on_times_ = 0;
};

}

Machine with_wake_delay(Machine machine, Duration delay) {
    machine.wake_latency += delay;
    machine.deep_wake_latency += delay;
    return machine;
}

Fit fit_model(const Subject& subject, const Question& question, bool knows_cores) {
    return Fitter(subject, question, knows_cores).fit();
}

}
