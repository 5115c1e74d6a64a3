#pragma once

#include "pgcontend/backend/counters.hpp"
#include "pgcontend/config/settings.hpp"
#include "pgcontend/shmem/region.hpp"
#include "pgcontend/stats/prediction.hpp"
#include "pgcontend/workload/coverage.hpp"

#include <optional>
#include <string>
#include <vector>

namespace pgcontend {

enum class Engine : std::uint8_t { native, model };

struct GroupLabel {
    std::string name;
    std::uint32_t clients = 0;
};

// What a native run really obtained from the machine.
struct Host {
    std::uint32_t cores = 0; // The CPUs that it was allowed to run on.
    std::size_t mapped_bytes = 0;
    std::size_t huge_page_bytes = 0;
    std::uint32_t memory_nodes = 0;  // The NUMA nodes that hold the segment. Zero: unknown.
    std::uint32_t backend_nodes = 0; // The nodes that backends were bound to. Zero: unbound.
};

// How long one kind of transaction waited for the rows of one table.
struct HotRows {
    std::string table;
    std::string transaction;
    double wait_share = 0; // Of all backends' time.
};

// One run, under any engine.
struct Result {
    Engine engine = Engine::native;
    Settings settings;
    std::string workload; // Its description.
    std::optional<Coverage> coverage;
    bool timed_work = false; // Some of its compute steps have times of their own.
    std::vector<GroupLabel> groups;
    std::uint32_t backends = 0;
    std::vector<Region> regions;
    std::size_t shared_memory_bytes = 0;

    Totals totals;                 // Its groups match `groups`.
    std::vector<HotRows> hot_rows; // The longest first.
    bool interrupted = false;
    std::optional<Host> host;
    std::optional<Prediction> prediction;
    std::vector<std::string> notes; // What a reader must know to trust the figures.

    std::uint32_t clients() const;
    // Without work outside the kernel, tps is not SQL throughput.
    bool has_work() const { return timed_work || settings.work_per_transaction > Duration::zero(); }
    TransactionCounters all_groups() const;
    double tps() const { return prediction ? prediction->tps : tps(all_groups()); }
    double tps(const TransactionCounters& counters) const;
    // The fraction of all backends' time.
    double share(const WaitCount& wait) const;
    // 1 when no page was asked for, since nothing missed.
    double hit_ratio() const;
};

// Zero when there is nothing to divide by.
template <class Part, class Whole>
double quotient(Part part, Whole whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

constexpr double to_milliseconds(Duration time) {
    return std::chrono::duration<double, std::milli>(time).count();
}

std::uint64_t failures(const TransactionCounters& counters);

// The SLRU caches are not simulated. These say where a run's counts show that they could matter.
std::vector<Gap> slru_gaps(const Result& result);

// Notes for a finished run whose length makes its tps misleading.
std::vector<std::string> length_cautions(const Result& result);

}
