#include "observed.hpp"

#include <cmath>
#include <numeric>

namespace pgcontend::advising {
namespace {

constexpr double ratio_tolerance = 1.3;
constexpr double sessions_tolerance = 1;
constexpr double share_tolerance = 0.15;

bool is_near(double observed, double modelled) {
    return observed <= modelled * ratio_tolerance && modelled <= observed * ratio_tolerance;
}

double wait_share(const Result& result, std::size_t event) {
    const bool is_idle = event == static_cast<std::size_t>("Client:ClientRead"_wait);
    return is_idle ? 0 : result.share(result.totals.kernel.waits[event]);
}

}

std::vector<Comparison> compare(const Observed& observed, const Result& modelled, double rate) {
    const auto& activities = modelled.prediction->time_shares;
    double waiting = 0;
    for (std::size_t event = 0; event < wait_event_names.size(); ++event)
        waiting += wait_share(modelled, event);
    const double active = std::reduce(activities.begin(), activities.end(), waiting);

    std::vector<Comparison> comparisons;
    if (const auto seen = observed.tps) {
        // Any model that keeps up gives the rate, so then only a failure to keep up says anything.
        const auto keeps_up = [&](double tps) { return rate > 0 && tps > rate / least_gain; };
        const double tps = modelled.tps();
        comparisons.push_back({"tps", *seen, tps,
                               is_near(*seen, tps) && (!keeps_up(*seen) || keeps_up(tps)),
                               !keeps_up(*seen) || !keeps_up(tps)});
    }
    if (const auto seen = observed.active_sessions) {
        const double sessions = active * modelled.backends;
        comparisons.push_back(
            {"active_sessions", *seen, sessions,
             is_near(*seen, sessions) || std::abs(*seen - sessions) <= sessions_tolerance});
    }
    if (const auto seen = observed.waiting_share) {
        const double share = quotient(waiting, active);
        comparisons.push_back(
            {"waiting_share", *seen, share, std::abs(*seen - share) <= share_tolerance});
    }
    return comparisons;
}

std::size_t top_wait(const Result& result) {
    std::size_t top = 0;
    for (std::size_t event = 1; event < wait_event_names.size(); ++event)
        if (wait_share(result, event) > wait_share(result, top)) top = event;
    return top;
}

bool runs_out_of_locks(const Result& result) {
    return result.all_groups().failures[static_cast<std::size_t>(Failure::out_of_shared_memory)] >
           0;
}

}
