#include "pgcontend/engine/single_client.hpp"

#include "pgcontend/workload/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace pgcontend {
namespace {

using namespace std::chrono_literals;

constexpr int max_corrections = 4;
constexpr double tolerance = 0.01;
constexpr Duration trial_time = 300ms;
constexpr double max_trial_transactions = 1e6;

}

Settings one_client_flat_out(const Settings& settings) {
    const auto works = [](const ClientGroup& group) { return !group.mix.empty(); };
    if (std::ranges::count_if(load_workload(settings).groups, works) != 1)
        settings.refuse("single_client_tps",
                        "one client can stand for only one group of working clients; set "
                        "work_per_transaction instead");

    Settings trial = settings;
    for (const char* replaced : {"time", "transactions", "work_per_transaction"})
        trial.origins.erase(replaced);
    // Given, so that they override a workload file's.
    trial.origins["clients"] = trial.origins["rate"] = "single_client_tps";
    trial.clients = 1;
    trial.rate = 0;
    trial.warmup = std::min<Duration>(settings.warmup, 50ms);
    trial.work_per_transaction = {};
    trial.time = {};
    trial.transactions = 0;
    return trial;
}

Duration work_left_by(Duration bare, double single_client_tps) {
    return from_seconds(1 / single_client_tps) - bare;
}

void refuse_single_client_tps(const Settings& settings, double reachable_tps) {
    settings.refuse("single_client_tps",
                    fmt::format("one client reaches only {:.0f} tps even with no work outside the "
                                "lock and buffer managers{}; ask for less",
                                reachable_tps,
                                settings.cold_run > Duration::zero()
                                    ? " and planning, as this is its average over cold_run, which "
                                      "begins with plans at planned_tps"
                                    : ""));
}

std::optional<Duration> solve_work_per_transaction(const Settings& settings, const Runner& run) {
    const double target = settings.single_client_tps;
    Settings trial = one_client_flat_out(settings);
    trial.time = trial_time;

    for (int corrections = 0; corrections < max_corrections; ++corrections) {
        const Result result = run(trial);
        if (result.interrupted) return std::nullopt;
        const double tps = result.tps();
        if (std::abs(tps / target - 1) <= tolerance) break;
        if (tps == 0)
            settings.refuse("single_client_tps", "one client committed nothing in a trial run; "
                                                 "set work_per_transaction instead");
        if (tps < target && trial.work_per_transaction == Duration::zero())
            refuse_single_client_tps(settings, tps);
        const Duration missing = work_left_by(from_seconds(1 / tps), target);
        trial.work_per_transaction = std::max(trial.work_per_transaction + missing, Duration{});

        // Slow transactions do not fit a fixed time exactly, so the later trials count them.
        trial.time = {};
        trial.transactions = static_cast<std::uint64_t>(
            std::min(std::ceil(target * to_seconds(trial_time)), max_trial_transactions));
    }
    return trial.work_per_transaction;
}

}
