#include "cycle.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/engine/native/postmaster.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>

namespace pgcontend {
namespace {

using namespace std::chrono_literals;

// Few locks, many locks, and many pages.
std::vector<Settings> transaction_mix() {
    const auto settings = [](std::initializer_list<const char*> own) {
        std::vector<Assignment> assignments;
        for (const auto& texts : {{"protocol=prepared", "first_oid=16384"}, own})
            for (const char* text : texts)
                assignments.push_back(parse_assignment(text, "calibrate"));
        return resolve(assignments);
    };
    return {settings({"workload=select"}), settings({"workload=star", "dimensions=10"}),
            settings({"workload=count", "partitions=30"})};
}

double children_cpu_ns() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

double cpu_ns_of_run(const Settings& settings, std::uint64_t transactions) {
    const double before = children_cpu_ns();
    const Settings counted = with(settings, "transactions", std::to_string(transactions));
    if (run_native(with(counted, "warmup", "0")).interrupted)
        throw std::runtime_error("interrupted");
    return children_cpu_ns() - before;
}

// For one transaction of each. CPU time is what other processes distort least. A short run gives
// the cost of starting, and rounds are the outer loop so that a slow moment spoils no minimum.
std::vector<double> time_natively(const std::vector<Settings>& mix,
                                  const std::vector<Duration>& estimates) {
    constexpr int rounds = 5;
    constexpr Duration short_run = 10ms;
    constexpr std::uint64_t times_longer = 8;
    const auto few = [&](std::size_t index) {
        return static_cast<std::uint64_t>(short_run / estimates[index] + 1);
    };

    std::vector<double> shorter(mix.size(), HUGE_VAL);
    std::vector<double> longer(mix.size(), HUGE_VAL);
    for (int round = 0; round < rounds; ++round)
        for (std::size_t index = 0; index < mix.size(); ++index) {
            shorter[index] = std::min(shorter[index], cpu_ns_of_run(mix[index], few(index)));
            longer[index] =
                std::min(longer[index], cpu_ns_of_run(mix[index], few(index) * times_longer));
        }

    std::vector<double> times(mix.size());
    for (std::size_t index = 0; index < mix.size(); ++index)
        times[index] =
            (longer[index] - shorter[index]) / static_cast<double>(few(index) * (times_longer - 1));
    return times;
}

}

// The model's time is linear in cycle_ns.
std::optional<double> fit_cycle_ns(Machine machine) {
    machine.manager_slowdown = 1;
    const std::vector<Settings> mix = transaction_mix();
    const auto modelled_times = [&](double cycle_ns) {
        machine.cycle_ns = cycle_ns;
        std::vector<Curve> curves;
        for (const Settings& settings : mix)
            curves.push_back({machine, {settings}});
        return predict_bare_time(curves);
    };
    const std::vector<double> native_ns = time_natively(mix, modelled_times(Machine{}.cycle_ns));

    const auto modelled_over_native = [&](double cycle_ns) {
        const std::vector<Duration> times = modelled_times(cycle_ns);
        double sum = 0;
        for (std::size_t index = 0; index < mix.size(); ++index)
            sum += static_cast<double>(times[index].count()) / native_ns[index];
        return sum / static_cast<double>(mix.size());
    };
    const double at_one = modelled_over_native(1);
    const double slope = modelled_over_native(2) - at_one;
    const double cycle_ns = 1 + (1 - at_one) / slope;
    return cycle_ns >= 0.001 && cycle_ns <= 100 ? std::optional(cycle_ns) : std::nullopt;
}

}
