#include "bounds.hpp"
#include "cautions.hpp"
#include "observed.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/engine/single_client.hpp"
#include "pgcontend/stats/profile.hpp"
#include "statements.hpp"
#include "trials.hpp"
#include "what_ifs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace pgcontend {
namespace {

using namespace advising;
using Changes = std::vector<Change>;

constexpr std::size_t pairs_kept = 2;
constexpr double too_close = 1.07;

double gain_of(const Change& change) {
    return change.remedy.gain.value_or(0);
}

bool helps(const Change& change) {
    return gain_of(change) >= least_gain;
}

// Whether one member of a pair gains more alone than the other then adds.
bool one_does_most(const Change& change) {
    return std::ranges::any_of(change.remedy.gains_alone, [&](double alone) {
        return alone >= least_gain && alone * alone > gain_of(change);
    });
}

// Best first. Gains that are too close for the model to tell apart all count as the lowest of them,
// and the easier change leads, so that chance does not decide the order.
void rank(Changes& changes) {
    std::ranges::stable_sort(changes, std::greater{}, gain_of);
    for (auto first = changes.begin(); first != changes.end();) {
        const auto end = std::find_if(first, changes.end(), [&](const Change& change) {
            return helps(change) != helps(*first) || gain_of(change) * too_close < gain_of(*first);
        });
        const double lowest = gain_of(end[-1]);
        std::ranges::stable_sort(first, end, {}, &Change::cost_rank);
        for (; first != end; ++first) {
            if (!helps(*first)) continue;
            first->remedy.gain = lowest;
            if (auto& range = first->remedy.gain_range) (*range)[0] = std::min((*range)[0], lowest);
        }
    }
}

void mark_ties(std::vector<Remedy>& remedies) {
    for (std::size_t place = 0; place < remedies.size(); ++place)
        for (std::size_t before = 0; before < place && !remedies[place].ties_with; ++before)
            if (const auto& own = remedies[place].gain_range, &other = remedies[before].gain_range;
                own && other && (*own)[0] <= (*other)[1] && (*other)[0] <= (*own)[1])
                remedies[place].ties_with = before + 1;
}

// Why the workload is too far from the server's traffic to predict anything. Empty if it is not.
std::string too_little_seen(const Workload& workload) {
    if (!workload.coverage) return "";
    if (workload.coverage->share() < Coverage::most) return "Most of the traffic was not captured.";
    if (workload.coverage->has(Gap::Kind::waiting))
        return "Sessions on the server wait for locks, and this workload cannot show why.";
    return "";
}

class Adviser {
public:
    // `reading` says how to take a workload that leaves room for doubt.
    Adviser(const Question& question, Adapt reading)
        : question_(question), reading_(std::move(reading)), settings_(question.settings),
          workload_(load(settings_)) {}

    Advice advise() {
        settle_clients();
        study_locks();
        hold_work();
        run_baseline();
        advice_.evidence = evidence_in(trials_->baseline());
        advice_.limit = {Cause::unknown};
        advice_.cannot_predict = too_little_seen(workload_);
        if (advice_.cannot_predict.empty() && !is_failing_for_good()) try_everything();
        conclude();
        return std::move(advice_);
    }

private:
    Workload load(const Settings& settings) const {
        Workload workload = load_workload(settings);
        reading_(workload);
        return workload;
    }

    // No size of the lock table cures locks that pile up.
    bool is_failing_for_good() {
        if (!advice_.lock_table.leaks || !runs_out_of_locks(trials_->baseline())) return false;
        advice_.limit = {Cause::lock_table};
        Change release = make_change("release_locks", "release the session locks",
                                     "a change to the application", {});
        release.remedy.steps = {"call pg_advisory_unlock for each, or use pg_advisory_xact_lock"};
        advice_.remedies = {release.remedy};
        return true;
    }

    void try_everything() {
        Changes singles = try_singles();
        const bool has_enough =
            question_.is_hasty && std::ranges::any_of(singles, [](const Change& one) {
                return helps(one) && !one.removes.empty();
            });
        Changes pairs = has_enough ? Changes{} : try_pairs(singles);
        const Changes crowds = try_more_clients();
        rank_remedies(singles, pairs);
        name_limit({&singles, &pairs, &crowds});
        for (const Change& probe : singles)
            if (probe.frees && (helps(probe) || advice_.limit.front() == Cause::row_locks))
                advice_.hot_rows = probe.frees;
        advice_.capacity_by_flush_time = trials_->rates_by_flush_time();
    }

    // With -R and no -c, use a client for each vCPU: the default of one client could never saturate
    // the machine.
    void settle_clients() {
        if (working_clients(workload_) == 0)
            throw InputError(fmt::format("{}: no group runs a transaction, so there is nothing to "
                                         "advise on; add a run line",
                                         settings_.workload_file));
        advice_.rate = offered_rate(workload_).value_or(0);
        if (settings_.rate == 0 || settings_.is_given("clients") || workload_.clients() > 1) return;
        std::uint32_t clients = question_.machine.threads();
        if (settings_.is_given("max_connections"))
            clients = std::min(clients, settings_.max_connections);
        settings_ = with(settings_, "clients", std::to_string(clients), "advise");
        workload_ = load(settings_);
        advice_.cautions.push_back(
            fmt::format("{} clients are assumed; give your pool's size with -c", clients));
    }

    void study_locks() {
        advice_.overflows = find_overflows(settings_, workload_);
        advice_.lock_table = find_lock_table_limit(settings_, workload_);
        const Settings sized =
            settings_.release < 18 ? with(settings_, "design", "pg18") : settings_;
        advice_.sizing = size_fast_path(sized, load(sized));
    }

    Settings cured() const {
        const auto value = std::to_string(advice_.lock_table.cure.value());
        Settings settings = with(settings_, "max_locks_per_transaction", value, "advise");
        settings.work_per_transaction = settings_.work_per_transaction;
        return settings;
    }

    void hold_work() {
        const bool one_fails = advice_.lock_table.runs_out_at == 1u && advice_.lock_table.cure;
        const Settings trial = one_fails ? cured() : settings_;
        if (trial.single_client_tps > 0 || trial.planned_tps > 0) {
            const SolvedWork work = solve_work({{question_.machine, {trial}, reading_}}).front();
            if (work.reachable_tps) refuse_single_client_tps(trial, *work.reachable_tps);
            work.apply_to(settings_);
        }
        advice_.knows_work =
            settings_.work_per_transaction > Duration::zero() || has_timed_work(workload_);
    }

    // While transactions fail, nothing else matters: the other remedies start from the cure.
    void run_baseline() {
        trials_.emplace(question_, settings_, reading_, advice_.rate > 0);
        if (!runs_out_of_locks(trials_->baseline()) || !advice_.lock_table.cure ||
            advice_.lock_table.leaks)
            return;

        failing_ = trials_->baseline();
        uncured_ = std::exchange(settings_, cured());
        trials_.emplace(question_, settings_, reading_, advice_.rate > 0);
        Remedy cure = raise_max_locks(*advice_.lock_table.cure, *uncured_).remedy;
        cure.title += " to end the errors";
        if (failing_->tps() > 0) {
            cure.gain = trials_->baseline().tps() / failing_->tps();
            cure.gain_range = gain_range_of(trials_->baseline(), *failing_);
        }
        advice_.remedies.push_back(cure);
    }

    Changes try_singles() {
        Changes changes;
        for (Change& change :
             changes_for({question_, settings_, workload_, trials_->baseline(), advice_.sizing})) {
            std::string& reason = change.remedy.reason;
            try {
                if (reason.empty() && !trials_->alters_anything(change)) reason = "no change";
            } catch (const InputError&) {
                reason = "the other settings rule it out";
            }
            if (reason.empty())
                changes.push_back(std::move(change));
            else if (change.role != Change::Role::probe && !is_the_cure(change))
                advice_.will_not_help.push_back(change.remedy);
        }
        trials_->screen("single remedies", changes);
        rank(changes);

        Changes best;
        std::set<std::vector<std::string>> seen;
        for (const Change& change : changes)
            if (seen.insert(change.remedy.keys).second) best.push_back(change);
        return best;
    }

    bool is_the_cure(const Change& change) const {
        return failing_ && change.remedy.keys == advice_.remedies.front().keys;
    }

    // One limit can hide another, so any two that remove causes are tried even if neither helps.
    // The others are tried beside the best.
    Changes try_pairs(const Changes& singles) const {
        Changes members;
        // Of those that remove the same cause in the same way, the best stands for all.
        for (const Change& change : singles)
            if (change.role == Change::Role::remedy &&
                std::ranges::none_of(members, [&](const Change& other) {
                    return other.family == change.family && !other.removes.empty() &&
                           other.removes == change.removes;
                }))
                members.push_back(change);
        Changes pairs;
        for (auto first = members.begin(); first != members.end(); ++first) {
            for (auto second = first + 1; second != members.end(); ++second) {
                const bool remove_causes = !first->removes.empty() && !second->removes.empty();
                const bool adds_to_best = first == members.begin() && helps(*first) &&
                                          (helps(*second) || !second->removes.empty());
                if (first->family != second->family && (remove_causes || adds_to_best))
                    pairs.push_back(both(*first, *second));
            }
        }
        trials_->screen("pairs", pairs);
        std::erase_if(pairs, [](const Change& pair) {
            return gain_of(pair) < least_gain * std::max(pair.remedy.gains_alone.front(), 1.0);
        });
        rank(pairs);

        Changes kept;
        for (const Change& pair : pairs)
            if (kept.size() < pairs_kept || !pair.removes.empty()) kept.push_back(pair);
        return kept;
    }

    // If twice the clients do more, it is not the server that holds them back.
    Changes try_more_clients() {
        const std::uint32_t clients = working_clients(workload_);
        const std::uint32_t threads = question_.machine.threads();
        const std::uint32_t idle = workload_.clients() - clients;
        const std::uint32_t room = max_modelled_backends - std::min(idle, max_modelled_backends);
        Changes crowds;
        for (const std::uint32_t count : std::set{std::min(2 * clients, room),
                                                  std::min(std::max(threads, 2 * clients), room)}) {
            if (count <= clients) continue;
            // A pool grows with its clients, or it would be the limit that is measured.
            const std::int64_t pool = std::int64_t{settings_.pool_size} * count / clients;
            const std::int64_t backends = pool != 0 ? pool : idle + count;
            crowds.emplace_back().assignments = {
                {"clients", std::int64_t{count}},
                {"pool_size", pool},
                {"max_connections", std::max<std::int64_t>(backends, settings_.max_connections)}};
        }
        if (crowds.empty()) return {};
        trials_->screen("runs with more clients", crowds);
        for (Change& crowd : crowds) {
            // Any gain beyond their number is chance.
            const auto count = std::get<std::int64_t>(crowd.assignments.front().value);
            if (crowd.remedy.gain)
                crowd.remedy.gain = std::min(gain_of(crowd), quotient(count, clients));
            advice_.headroom = std::max(advice_.headroom, gain_of(crowd));
        }
        crowds.front().removes = {Cause::none};
        return crowds;
    }

    // Leaves the confirmed gains in `singles` and `pairs`.
    void rank_remedies(Changes& singles, Changes& pairs) {
        Changes winners;
        for (const Changes* changes : {&singles, &pairs})
            std::ranges::copy_if(*changes, std::back_inserter(winners), [](const Change& change) {
                return change.role != Change::Role::probe && helps(change);
            });
        if (!question_.is_hasty) trials_->confirm(winners);

        Changes all;
        for (Changes* changes : {&singles, &pairs}) {
            for (Change& change : *changes) {
                for (const Change& winner : winners)
                    if (winner.remedy.keys == change.remedy.keys) change = winner;
                for (std::size_t i = 0; i < change.remedy.gains_alone.size(); ++i)
                    for (const Change& single : singles)
                        if (single.remedy.keys.front() == change.remedy.keys[i])
                            change.remedy.gains_alone[i] = gain_of(single);
                if (change.role != Change::Role::probe) all.push_back(change);
            }
        }
        rank(all);
        // A remedy that can lose data does not lead while another helps, unless it removes the
        // cause.
        if (all.size() > 1 && all[0].loses_data && all[0].removes.empty() && helps(all[1]))
            std::swap(all[0], all[1]);
        std::vector<Remedy> useless;
        for (const Change& change : all)
            (helps(change) ? advice_.remedies : useless).push_back(change.remedy);
        advice_.will_not_help.insert(advice_.will_not_help.begin(), useless.begin(), useless.end());
    }

    void name_limit(std::initializer_list<const Changes*> tried) {
        if (failing_) {
            advice_.limit = {Cause::lock_table};
            return;
        }
        for (const Changes* changes : tried) {
            for (const Change& change : *changes) {
                // In a tie, a cause in the server says more than the number of clients does.
                const double margin = change.removes == std::vector{Cause::none} ? too_close : 1;
                if (change.removes.empty() || !helps(change) ||
                    gain_of(change) <= margin * advice_.gain_without_limit.value_or(0))
                    continue;
                if (one_does_most(change)) continue;
                advice_.limit = change.removes;
                advice_.gain_without_limit = gain_of(change);
            }
        }
    }

    void conclude() {
        advice_.now = failing_.value_or(trials_->baseline());
        advice_.capacity = advice_.now.tps();
        advice_.range_over = trials_->range_over();
        if (advice_.rate > 0) advice_.headroom = advice_.capacity / advice_.rate;
        if (advice_.rate > 0 && advice_.headroom > 1) {
            const Curve at_rate{question_.machine, {uncured_.value_or(settings_)}, reading_};
            advice_.now = run_curves(question_, "runs at the rate", {at_rate}).front();
        }
        if (advice_.cannot_predict.empty())
            advice_.comparisons = compare(question_.observed, advice_.now, advice_.rate);
        for (const auto& notes : {cautions_about(workload_), advice_.now.notes})
            advice_.cautions.insert(advice_.cautions.end(), notes.begin(), notes.end());
    }

    const Question& question_;
    Adapt reading_;
    Settings settings_;
    Workload workload_;
    std::optional<Trials> trials_;
    // Set if the lock table runs out under the settings as given.
    std::optional<Result> failing_;
    std::optional<Settings> uncured_;
    Advice advice_;
};

}

Advice advise(const Question& question) {
    const Workload workload = load_workload(question.settings);
    Workload least = workload;
    prune_upper_bounds(least);

    Advice advice = Adviser(question, prune_upper_bounds).advise();
    if (least != workload && advice.cannot_predict.empty()) {
        // A bound that may be hundreds of times too high is no evidence of an outage.
        Question roomy = question;
        roomy.settings = with(question.settings, "lock_table", "growing", "advise");
        reconcile(advice, Adviser(roomy, [](Workload&) {}).advise());
    }
    if (question.managed)
        for (std::vector<Remedy>* remedies : {&advice.remedies, &advice.will_not_help})
            for (Remedy& remedy : *remedies)
                use_parameters(remedy.statements, remedy.undo, remedy.steps);
    mark_ties(advice.remedies);
    advice.asked = question.settings;
    advice.unreleased = question.unreleased;
    return advice;
}

}
