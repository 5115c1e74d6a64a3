// What was measured is tried first, and the model is asked only where it could know.
#include "../advise/changes.hpp"
#include "../advise/statements.hpp"
#include "../capture/observation.hpp"
#include "findings.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/workload/mix.hpp"
#include "remedies.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::diagnosis {
namespace {

using Verdict = Findings::Verdict;

// A server with fewer active sessions than this is limited by nothing.
constexpr double quiet_sessions = 0.5;
// With fewer, the times that follow from them are off by more than a fifth.
constexpr std::size_t least_busy_sightings = 25;
constexpr double sessions_in_a_queue = 3;
// With less, the queues are already felt, and the limit is named though the server keeps up.
constexpr double comfortable_headroom = 1.4;
constexpr double share_outside_that_rules = 0.3;
// Some tenths of a second, of which a full study takes fifty.
constexpr std::uint64_t accesses_of_a_dear_run = 5'000'000;

// What the waits alone point to.
Cause measured_cause(const Sessions& sessions, const std::optional<Machine>& machine) {
    if (sessions.active() < quiet_sessions) return Cause::none;
    switch (sessions.most_active()) {
    case Spent::cpu:
        return machine && sessions[Spent::cpu] >= machine->threads() ? Cause::cpu : Cause::unknown;
    case Spent::sleep:
        return sessions[Spent::cpu] < 1 && sessions[Spent::sleep] > 0.7 * sessions.active()
                   ? Cause::none
                   : Cause::unknown;
    case Spent::rows:
        return Cause::row_locks;
    case Spent::advisory:
    case Spent::locks:
        return Cause::lock_conflicts;
    case Spent::lock_manager:
        return Cause::lock_manager;
    case Spent::commit:
        return Cause::commit;
    default:
        return Cause::unknown;
    }
}

// Where sessions are this busy or this queued, the server sets the pace and not the application.
bool is_flat_out(const Findings& findings) {
    const Sessions& sessions = findings.measures.sessions;
    const double waiting = sessions.queued() + sessions[Spent::lock_manager];
    const auto& machine = findings.request.machine;
    return sessions.busy() >= 0.7 * findings.traffic.clients ||
           (waiting >= sessions_in_a_queue && waiting >= 0.5 * findings.traffic.clients) ||
           (machine && sessions[Spent::cpu] >= machine->threads());
}

Machine with_cores_to_spare(std::uint32_t clients) {
    Machine machine = load_machine(
        fmt::format("intel:vcpus={},threads_per_core=1,shared_clock_slowdown=0,all_core_slowdown=0",
                    std::min(2 * clients + 2, thread_limit)));
    machine.name.clear();
    return machine;
}

class Diagnostician {
public:
    Diagnostician(const Recording& recording, const Request& request,
                  const std::vector<BlockingTree>& asides)
        : found_(recording, request) {
        const auto first_lesser =
            std::ranges::find(found_.blocking, false, &BlockingTree::stops_the_server);
        found_.blocking.insert(first_lesser, asides.begin(), asides.end());
        replicate(is_flat_out(found_));
        question_.managed = request.is_managed || recording.is_managed;
        question_.on_progress = request.on_progress;
    }

    Diagnosis diagnose() {
        found_.verdict = verdict_by_measurement();
        if (found_.verdict == Verdict::modelled) consult_model();
        if (found_.verdict != Verdict::modelled) advise_without_model();
        found_.bottleneck = name_bottleneck();
        consider_lock_table();
        add_remedy_for_deadlocks(found_);
        add_remedy_for_commit_delay(found_, question_.managed);

        Workload workload = replica_->workload(found_.fit.unknowns);
        workload.sizes = found_.recording.sizes;
        return {render_json(found_), std::move(workload), replica_->variables(found_.fit.unknowns)};
    }

private:
    void replicate(bool is_flat_out) {
        replica_.emplace(found_.recording, found_.measures, found_.relations, found_.traffic,
                         found_.contention, is_flat_out);
        found_.fit.unknowns = replica_->first_guess();
    }

    Fit fit_replica() const {
        return fit_model(
            {found_.recording, found_.measures, found_.traffic, found_.contention, *replica_},
            question_, found_.request.machine.has_value());
    }

    bool has_hotspot() const {
        return std::ranges::any_of(found_.contention.hotspots,
                                   [](const Hotspot& hotspot) { return !hotspot.shares.empty(); });
    }

    // A sleep matters to the model for the locks that are held over it. With none, it is all that
    // there is to say.
    bool only_sleeps() const {
        double asleep = 0;
        for (const Profile& profile : found_.profiles)
            if (profile.outline().function.starts_with("pg_sleep") && profile.is_in_block != true)
                asleep += profile.sessions[Spent::sleep];
        return asleep > found_.measures.sessions.active() / 2 && !has_hotspot();
    }

    Verdict verdict_by_measurement() const {
        const Measures& measures = found_.measures;
        const Sessions& sessions = measures.sessions;
        if (!found_.blocking.empty() && found_.blocking.front().stops_the_server)
            return Verdict::blocked;
        if (found_.lock_table.is_about_to_fail()) return Verdict::lock_table;

        const bool is_quiet = sessions.active() < quiet_sessions;
        const double outside = sessions[Spent::outside];
        if (!is_quiet && outside >= share_outside_that_rules * sessions.active() &&
            outside >= sessions.queued())
            return Verdict::outside_model;
        if (!is_quiet && only_sleeps()) return Verdict::outside_model;
        if (!is_quiet && measures.busy_elsewhere > sessions.busy() / 2) return Verdict::elsewhere;

        const Sessions rebuilt = found_.traffic.sessions();
        const double sightings =
            rebuilt.busy() * static_cast<double>(found_.recording.samples.size());
        if (found_.traffic.transactions.empty() || sightings < least_busy_sightings ||
            found_.traffic.coverage.share() < Coverage::most ||
            (is_quiet && outside >= share_outside_that_rules * sessions.busy()))
            return is_quiet ? Verdict::quiet : Verdict::too_few;

        if (!found_.request.machine &&
            (sessions[Spent::lock_manager] > sessions.queued() + quiet_sessions ||
             (!has_hotspot() && sessions.queued() < 0.02 * sessions.busy())))
            return Verdict::needs_cores;
        return Verdict::modelled;
    }

    // Any server has the cores that it was seen to use, and at least two.
    bool fits_known_cores(double multiple_of_traffic) const {
        const double computing = found_.measures.sessions[Spent::cpu];
        return computing * multiple_of_traffic <= std::max(2.0, 1.25 * computing);
    }

    void consult_model() {
        const auto& machine = found_.request.machine;
        question_.machine =
            machine ? *machine
                    : with_cores_to_spare(working_clients(replica_->workload(found_.fit.unknowns)));
        found_.fit = fit_replica();
        // One queue can set the pace of clients that are otherwise mostly idle.
        if (!found_.fit.agrees() && !replica_->is_flat_out() &&
            found_.measures.sessions.queued() >= sessions_in_a_queue) {
            replicate(true);
            found_.fit = fit_replica();
        }
        if (!found_.fit.agrees()) {
            found_.verdict = Verdict::disagrees;
            return;
        }

        question_.settings = replica_->settings(found_.fit.unknowns);
        question_.is_hasty = found_.fit.accesses > accesses_of_a_dear_run;
        question_.machine = with_wake_delay(question_.machine, found_.fit.unknowns.wake_delay);
        Advice& advice = found_.advice = advise(question_);
        tailor_remedies(found_, question_);
        if (!machine && !keep_what_needs_no_cores()) {
            found_.verdict = Verdict::needs_cores;
            return;
        }
        found_.outlook =
            look_ahead(question_, advice, found_.traffic.rate(), found_.request.growth);
        if (!machine) found_.outlook->collapse.reset();
    }

    bool keep_what_needs_no_cores() {
        Advice& advice = found_.advice;
        const double headroom = std::max(advice.headroom, 1.0);
        const bool is_a_queue = std::ranges::all_of(advice.limit, [](Cause cause) {
            return cause == Cause::row_locks || cause == Cause::lock_conflicts ||
                   cause == Cause::commit;
        });
        if (!is_a_queue || !fits_known_cores(advice.rate > 0 ? headroom : 1)) return false;
        for (Remedy& remedy : advice.remedies)
            if (remedy.gain && !fits_known_cores(headroom * *remedy.gain)) {
                remedy.gain.reset();
                remedy.gain_range.reset();
                remedy.gains_alone.clear();
                remedy.cautions.emplace_back("its gain depends on the cores; give --machine");
            }
        advice.will_not_help.clear();
        std::erase_if(advice.cautions, [](const std::string& caution) {
            return caution.starts_with("the machine ");
        });
        return true;
    }

    // Locks can still be counted, since that takes no model of time.
    void advise_without_model() {
        Advice& advice = found_.advice = {};
        advice.asked = replica_->settings(found_.fit.unknowns);
        const Workload workload = replica_->workload(found_.fit.unknowns);
        advice.now.workload = workload.description;
        advice.now.coverage = workload.coverage;
        advice.now.groups = {{"clients", found_.measures.connections}};
        advice.now.prediction.emplace().machine = question_.machine.name;
        advice.lock_table.max_connections = found_.settings.max_connections;
        advice.limit = {measured_cause(found_.measures.sessions, found_.request.machine)};
        advice.cannot_predict = "-"; // The summary has the reason.
        if (found_.verdict == Verdict::blocked)
            advice.remedies = remedies_for(found_.recording, found_.blocking.front());
        if (found_.traffic.transactions.empty() || found_.verdict == Verdict::blocked) return;
        if (advice.limit.front() == Cause::row_locks && found_.verdict != Verdict::outside_model)
            add_remedies_for_rows(found_);

        advice.overflows = find_overflows(advice.asked, workload);
        const bool has_large_fast_path = found_.settings.release >= 18;
        advice.sizing = size_fast_path(
            has_large_fast_path ? advice.asked : with(advice.asked, "design", "pg18"), workload);
        const auto enough = advice.max_locks_for_fast_path();
        if (advice.limit.front() != Cause::lock_manager || advice.overflows.empty()) return;
        if (has_large_fast_path && enough > found_.settings.max_locks_per_transaction)
            advice.remedies.push_back(raising_max_locks(*enough));
        Remedy& fewer = advice.remedies.emplace_back();
        fewer.keys = {"fewer_locks"};
        fewer.title = fmt::format("have {} lock fewer partitions and indexes",
                                  advice.overflows.front().transaction);
        fewer.cost = "a change to the queries or the schema";
    }

    Remedy raising_max_locks(std::uint32_t value) const {
        Remedy remedy = advising::raise_max_locks(value, found_.settings).remedy;
        remedy.title += fmt::format(" to {}", value);
        if (question_.managed)
            advising::use_parameters(remedy.statements, remedy.undo, remedy.steps);
        return remedy;
    }

    std::string name_bottleneck() const {
        const Advice& advice = found_.advice;
        switch (found_.verdict) {
        case Verdict::blocked: {
            const Activity& first = found_.blocking.front().root.blocks.front().session;
            const bool is_for_row = spent_in(found_.recording.waits[first.wait]) == Spent::rows;
            return key_of({is_for_row ? Cause::row_locks : Cause::lock_conflicts});
        }
        case Verdict::outside_model:
            return "outside_model";
        case Verdict::modelled:
            return advice.keeps_up() && advice.headroom >= comfortable_headroom
                       ? "none"
                       : key_of(advice.limit);
        default:
            return key_of(advice.limit);
        }
    }

    // A table that still has memory to borrow is the finding only if there is no other.
    void consider_lock_table() {
        if (!found_.lock_table.is_nearly_full()) return;
        if (found_.verdict == Verdict::lock_table || found_.bottleneck == "none" ||
            found_.bottleneck == "unknown") {
            found_.verdict = Verdict::lock_table;
            found_.bottleneck = key_of({Cause::lock_table});
            found_.outlook.reset();
            advise_without_model();
            found_.advice.remedies.clear();
        }
        std::vector<Remedy>& remedies = found_.advice.remedies;
        const std::uint32_t cure = found_.lock_table.cure(found_.settings);
        found_.advice.lock_table.cure = std::max(found_.advice.lock_table.cure.value_or(0), cure);
        remedies.push_back(raising_max_locks(*found_.advice.lock_table.cure));
        if (found_.verdict != Verdict::lock_table) return;

        Remedy& fewer = remedies.emplace_back();
        fewer.keys = {"fewer_locks"};
        fewer.title = "have the sessions with the most locks take fewer at a time";
        fewer.statements = {"SELECT pid, locktype, count(*) FROM pg_locks GROUP BY 1, 2 ORDER BY 3 "
                            "DESC LIMIT 10;"};
        fewer.cost = "a change to the application";
    }

    Findings found_;
    std::optional<Replica> replica_;
    Question question_;
};

}

Findings::Findings(const Recording& watched, const Request& asked)
    : recording(watched), request(asked), measures(measure(watched)),
      blocking(find_blocking(watched, measures)), relations(watched.catalog),
      profiles(profile_statements(watched, relations)),
      traffic(rebuild_traffic(watched, measures, relations, profiles)),
      contention(find_contention(watched, relations, traffic)),
      settings(resolve_variables(modelled_settings(watched))),
      lock_table(find_lock_table_use(watched, settings)) {
    measures.tps = traffic.estimated_tps.value_or(measures.tps);
}

std::string key_of(const std::vector<Cause>& limit) {
    Advice advice;
    advice.limit = limit;
    return advice.bottleneck();
}

std::vector<std::string> settings_to_record() {
    std::vector<std::string> names{"fsync", "synchronous_commit", "commit_delay", "track_counts"};
    names.insert(names.end(), capture::copied_settings.begin(), capture::copied_settings.end());
    return names;
}

Diagnosis diagnose(const Recording& recording, const Request& request) {
    std::vector<BlockingTree> asides = find_blocking(recording, measure(recording));
    std::erase_if(asides, [](const BlockingTree& tree) { return !tree.is_aside; });
    if (asides.empty()) return Diagnostician(recording, request, {}).diagnose();
    const Recording rest = without_asides(recording, asides);
    return Diagnostician(rest, request, asides).diagnose();
}

}
