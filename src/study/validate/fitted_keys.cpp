#include "fitted_keys.hpp"

#include <cmath>

namespace pgcontend {
namespace {

constexpr double noticeable_share = 0.02;

double time_in(const Result& result, Activity activity) {
    return result.prediction->time_shares[static_cast<std::size_t>(activity)];
}

double lwlock_waits(const Result& result) {
    double share = 0;
    for (std::size_t event = 0; event < wait_event_names.size(); ++event)
        if (wait_event_names[event].type == "LWLock")
            share += result.share(result.totals.kernel.waits[event]);
    return share;
}

bool sleeps(const Result& result, const Machine&) {
    return lwlock_waits(result) > noticeable_share;
}

bool works(const Result& result, const Machine&) {
    return lwlock_waits(result) < 0.7;
}

bool moves_lines(const Result& result, const Machine& machine) {
    return sleeps(result, machine) || time_in(result, Activity::cache_lines) > noticeable_share;
}

bool faults(const Result& result, const Machine&) {
    return result.totals.kernel.page_faults > result.totals.kernel.transactions;
}

bool opens(const Result& result, const Machine&) {
    return result.totals.kernel.files.opens > result.totals.kernel.transactions;
}

bool shares_lines(const Result& result, const Machine& machine) {
    return moves_lines(result, machine) || faults(result, machine) || opens(result, machine);
}

bool crosses_dies(const Result& result, const Machine& machine) {
    return machine.cores_per_cluster != 0 && shares_lines(result, machine);
}

bool crosses_sockets(const Result& result, const Machine& machine) {
    return machine.sockets > 1 && shares_lines(result, machine);
}

bool uses_siblings(const Result& result, const Machine& machine) {
    return machine.threads_per_core > 1 && result.backends > machine.cores() &&
           works(result, machine);
}

bool runs_long_on_siblings(const Result& result, const Machine& machine) {
    return uses_siblings(result, machine) &&
           result.settings.work_per_transaction + result.settings.planned_work >
               machine.warm_after / 10;
}

bool leaves_cores_idle(const Result& result, const Machine& machine) {
    return result.backends < machine.cores() || sleeps(result, machine);
}

bool has_busy_clients(const Result& result, const Machine& machine) {
    return result.tps() * to_seconds(machine.client_time) > noticeable_share * machine.cores();
}

bool crowds_caches(const Result& result, const Machine&) {
    const TransactionCounters all = result.all_groups();
    return all.commits == 0 || all.relation_locks > 150 * all.commits;
}

bool sleeps_on_metal(const Result& result, const Machine& machine) {
    return machine.guest_slowdown == 1 && sleeps(result, machine);
}

bool sleeps_in_guest(const Result& result, const Machine& machine) {
    return machine.guest_slowdown > 1 && sleeps(result, machine);
}

bool preempts(const Result& result, const Machine& machine) {
    return result.backends > machine.threads() && sleeps(result, machine);
}

using enum FittedKey::Scope;

const auto keys = std::to_array<FittedKey>({
    {"shared_clock_slowdown", &Machine::shared_clock_slowdown, 0.01, 0.3, machine, works},
    {"all_core_slowdown", &Machine::all_core_slowdown, 0.03, 1.5, machine, works},
    {"all_core_exponent", &Machine::all_core_exponent, 0.5, 4, machine, leaves_cores_idle},
    {"smt_gain", &Machine::smt_gain, 1.1, 1.7, machine, uses_siblings},
    {"client_time", &Machine::client_time, 500, 20'000, machine, has_busy_clients},
    {"die_transfer_ns", &Machine::die_transfer_ns, 70, 180, machine, crosses_dies},
    {"socket_transfer_ns", &Machine::socket_transfer_ns, 100, 450, machine, crosses_sockets},
    {"memory_ns", &Machine::memory_ns, 2, 80, machine, crowds_caches},
    {"wake_time", &Machine::wake_time, 500, 6000, machine, sleeps_on_metal},
    {"wake_latency", &Machine::wake_latency, 1000, 40'000, machine, sleeps_on_metal},
    {"deep_wake_latency", &Machine::deep_wake_latency, 4000, 100'000, machine, sleeps},
    {"guest_slowdown", &Machine::guest_slowdown, 1.1, 10, machine, sleeps_in_guest},
    {"plain_miss_share", &Machine::plain_miss_share, 0.1, 1, shared, moves_lines},
    {"line_busy_share", &Machine::line_busy_share, 0.4, 2, machine, shares_lines},
    {"deep_idle_after", &Machine::deep_idle_after, 200'000, 5'000'000, shared, sleeps},
    {"wake_preemption", &Machine::wake_preemption, 0.05, 1, shared, preempts},
    {"page_fault_serial_lines", &Machine::page_fault_serial_lines, 0.5, 4, shared, faults},
    {"open_lines", &Machine::open_lines, 2, 20, shared, opens},
    {"open_serial_lines", &Machine::open_serial_lines, 0.5, 4, shared, opens},
    {"warm_after", &Machine::warm_after, 300'000, 10'000'000, shared, runs_long_on_siblings},
    {"warm_smt_share", &Machine::warm_smt_share, 0.05, 1, shared, runs_long_on_siblings},
    {"relation_footprint", &Machine::relation_footprint, 512, 16'384, shared, crowds_caches},
});

}

double FittedKey::of(const Machine& source) const {
    return std::visit(
        [&]<class Field>(Field Machine::*member) {
            if constexpr (std::is_same_v<Field, Duration>)
                return static_cast<double>((source.*member).count());
            else
                return static_cast<double>(source.*member);
        },
        field);
}

// To three digits, which is more than a fit can know.
void FittedKey::set(Machine& target, double value) const {
    const double scale = std::pow(10, 2 - std::floor(std::log10(value)));
    const double rounded = std::round(value * scale) / scale;
    std::visit(
        [&]<class Field>(Field Machine::*member) {
            if constexpr (std::is_same_v<Field, double>)
                target.*member = rounded;
            else
                target.*member = static_cast<Field>(std::llround(rounded));
        },
        field);
}

std::span<const FittedKey> fitted_keys() {
    return keys;
}

}
