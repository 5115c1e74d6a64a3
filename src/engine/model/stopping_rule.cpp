#include "stopping_rule.hpp"

#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/workload/lock_order.hpp"

#include <algorithm>
#include <cmath>

namespace pgcontend {
namespace {

// The error that is settled for rises with the effort that is spent.
constexpr std::uint64_t least_rough_effort = 100'000;
constexpr std::uint64_t least_effort = 300'000;
constexpr double good_error = 0.007;
constexpr std::uint64_t some_effort = 700'000;
constexpr double usual_error = 0.018;
constexpr std::uint64_t usual_effort = 2'000'000;
constexpr double fair_error = 0.03;
constexpr std::uint64_t great_effort = 100'000'000;
constexpr double rough_error = 0.08;
constexpr std::uint64_t most_effort = 400'000'000;

constexpr std::uint64_t most_effort_for_a_queue = 12'000'000;
constexpr std::uint64_t most_effort_for_a_convoy = 5'000'000;
constexpr double least_slices_of_each_backend = 2;
constexpr double least_rounds_to_judge = 6;
constexpr std::uint64_t least_of_each_transaction = 10;
// One deadlock stalls its victims for deadlock_timeout, so one in this many timeouts costs about
// fair_error.
constexpr int least_deadlock_timeouts = 30;

}

StoppingRule::StoppingRule(const Workload& workload, const Cluster& cluster, const Machine& machine,
                           double round, Precision precision, std::vector<bool> held)
    : workload_(workload), cluster_(cluster), machine_(machine), round_(round),
      precision_(precision), held_(std::move(held)), may_deadlock_(may_deadlock(workload)) {
    held_.resize(workload.groups.size());
    for (const ClientGroup& group : workload.groups)
        last_start_ = std::max(last_start_, group.start.value_or(Duration::zero()));
}

bool StoppingRule::is_met(const Series& measured) {
    const std::uint64_t effort = measured.effort();
    if (effort < (precision_ == Precision::rough ? least_rough_effort : least_effort)) return false;
    // A look reads every backend's counters, and many looks would find a low error by chance.
    if (measured.last().effort < next_look_) return false;
    next_look_ = measured.last().effort + effort / 8;

    if (effort >= most_effort) return true;
    if (!has_seen_every_transaction(measured)) return false;
    if (effort < great_effort && could_miss_deadlocks(measured)) return false;
    const double error = measured.relative_error().value_or(0);
    if (precision_ == Precision::rough) return error < rough_error || !can_judge(measured);
    if (effort < most_effort_for_a_convoy && could_miss_convoys(measured)) return false;
    // Where the OIDs are a guess, that matters far more than a longer look would.
    if (effort < most_effort_for_a_queue && !varies_oids(cluster_.settings()) &&
        has_one_queue(measured))
        return error < usual_error && can_judge(measured);
    if (effort < usual_effort)
        return error < (effort < some_effort ? good_error : usual_error) && can_judge(measured);
    return error < (effort < great_effort ? fair_error : rough_error) || !can_judge(measured);
}

std::string_view StoppingRule::doubt(const Series& measured) const {
    if (!has_seen_every_transaction(measured))
        return "the run ended before its rarest transaction was seen often, so its effect may be "
               "missing; give a time with -T";
    if (could_miss_deadlocks(measured))
        return "these transactions may deadlock, and the run was too short to show how often; give "
               "a time with -T";
    if (can_judge(measured) && measured.relative_error() > rough_error)
        return "the run ended before its rate had settled; give a time with -T";
    return "";
}

bool StoppingRule::can_judge(const Series& measured) const {
    return measured.transactions() >= least_rounds_to_judge * round_;
}

bool StoppingRule::has_seen_every_transaction(const Series& measured) const {
    if (measured.time() < least_time()) return false;
    if (workload_.groups.size() == 1 && workload_.groups.front().mix.size() == 1) return true;

    for (std::uint32_t index = 0; index < workload_.groups.size(); ++index) {
        const std::vector<WeightedTransaction>& mix = workload_.groups[index].mix;
        if (mix.empty() || held_[index]) continue;
        double rarest = HUGE_VAL;
        for (const WeightedTransaction& entry : mix)
            if (entry.weight > 0) rarest = std::min(rarest, entry.weight);
        if (static_cast<double>(cluster_.transactions_ended(index)) * rarest <
            least_of_each_transaction * workload_.groups[index].total_weight())
            return false;
    }
    return true;
}

// The rate through a long queue wanders slowly, so a short stretch of it looks steadier than it is.
bool StoppingRule::has_one_queue(const Series& measured) const {
    return std::ranges::any_of(cluster_.totals().lock_partitions, [&](const auto& partition) {
        return to_seconds(partition.waits.time) > round_ / 2 * to_seconds(measured.time());
    });
}

// With more backends than threads, the holder of an LWLock is preempted now and then, and the queue
// behind it may last. Until that happens, the rate looks steady.
bool StoppingRule::could_miss_convoys(const Series& measured) const {
    const double backends_per_thread = round_ / machine_.threads();
    return backends_per_thread > 1 &&
           measured.time() <
               least_slices_of_each_backend * backends_per_thread * machine_.time_slice &&
           has_waited_for("LWLock");
}

// A deadlock needs two waits at once, so where none was seen it is far too rare to matter.
bool StoppingRule::could_miss_deadlocks(const Series& measured) const {
    const Settings& settings = cluster_.settings();
    const Duration stall = settings.lock_timeout > Duration::zero()
                               ? std::min(settings.lock_timeout, settings.deadlock_timeout)
                               : settings.deadlock_timeout;
    return may_deadlock_ && measured.time() < least_deadlock_timeouts * stall &&
           has_waited_for("Lock");
}

bool StoppingRule::has_waited_for(std::string_view type) const {
    const WaitCounters waits = cluster_.totals().kernel.waits;
    for (std::size_t event = 0; event < waits.size(); ++event)
        if (wait_event_names[event].type == type && waits[event].count > 0) return true;
    return false;
}

}
