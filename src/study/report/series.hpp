// Runs, gathered into the lines of a chart.
#pragma once

#include "parts.hpp"
#include "pgcontend/config/settings.hpp"
#include "pgcontend/stats/prediction.hpp"

#include <map>
#include <set>
#include <span>

namespace pgcontend::report {

struct PartitionLoad {
    std::vector<double> sleepers;     // The average number of backends asleep on each partition.
    std::vector<double> acquisitions; // For each transaction.
};

// The figures of one run, for as much as its file records.
struct Run {
    std::uint32_t clients = 0;
    std::optional<std::uint32_t> clients_option; // Nothing: a workload file decided.
    std::uint64_t seed = 1;
    double tps = 0;
    Range tps_range;
    std::optional<Range> tps_interval; // Of a prediction.
    std::optional<Point> latency_ms;   // The average, with p50 to p99 as its range.
    std::optional<double> fastpath_hit_ratio;
    std::vector<Point> fastpath_sizes;

    bool knows_time = false;
    std::map<std::string, double> waits; // By "Type:Event". These two are shares of backend time.
    std::array<double, activity_names.size()> activities{};
    PartitionLoad lock_partitions;
    PartitionLoad buffer_partitions;
    std::vector<HotRelation> hottest_relations;
    // Its profile: microseconds of backend time for each transaction, by structure or by site.
    using Costs = std::map<std::string, double>;
    Costs cache_lines;
    Costs lwlock_waits;
    std::vector<std::string> cautions;
};

// Throughput on a real PostgreSQL server.
struct Measurements {
    std::string source; // Who published them, or their file.
    std::string file;   // Empty if they are built in.
    std::vector<Point> points = {};
};

// Runs that differ only in their clients and their seed.
struct Series {
    std::string machine; // Empty: native.
    Settings settings;
    std::string description;
    std::map<std::uint32_t, std::vector<Run>> runs = {}; // By clients; several are repeats.
    // Whether any time stands for SQL. Nothing: the results do not say, and a workload file
    // decides.
    std::optional<bool> has_work = {};
    std::set<std::string> coverage = {};

    std::string label = {};
    std::optional<Measurements> measured = {};
};

// A series of one run.
Series series_in(const Field& result);

// Series with one machine and the same settings become one. The order is that of first appearance.
class SeriesSet {
public:
    void add(Series series);
    // By engine and workload, since nothing else can share a chart. Each series has its label.
    std::vector<std::vector<Series>> groups() &&;

private:
    std::vector<Series> series_;
    std::map<std::string, std::size_t> positions_;
};

// `settings`, with these keys back at their defaults.
Settings without(const Settings& settings, std::initializer_list<std::string_view> keys);

// Equal for the same machine and values.
std::string identity_of(const std::string& machine, const Settings& settings);

// Names each series by what sets it apart from the others.
void label(std::span<Series> group);

// "Measured on..." or "Modelled on...", for a chart of these series' runs.
std::string basis_of(std::span<const Series> group);

// What they have in common: "star, 10 dimensions, prepared", or just "star".
std::string subject_of(std::span<const Series> group);

}
