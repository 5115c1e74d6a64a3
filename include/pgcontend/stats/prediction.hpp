#pragma once

#include "pgcontend/config/units.hpp"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pgcontend {

// A normal variable lies within so many standard deviations four times in five.
inline constexpr double interval_deviations = 1.2816;

// What a modelled backend does when it is neither idle nor in a wait event.
enum class Activity : std::uint8_t {
    work,
    managers,
    cache_lines,
    spinning,
    switching,
    memory,
    files,
    run_queue,
};

struct ActivityName {
    std::string_view key;
    std::string_view meaning;
};

inline constexpr auto activity_names = std::to_array<ActivityName>({
    {"work", "planning, execution and the client"},
    {"managers", "lock and buffer manager code"},
    {"cache_lines", "waiting for shared cache lines"},
    {"spinning", "spinning"},
    {"switching", "going to sleep and waking others"},
    {"memory", "allocation and page faults"},
    {"files", "opening and sizing files"},
    {"run_queue", "waiting for a CPU"},
});

// A relation whose locks reach the main table.
struct HotRelation {
    std::string name;
    std::uint32_t oid = 0;
    std::uint32_t lock_partition = 0;
    double wait_share = 0; // Of all backends' time: its part of its partition's waits.
};

// The start of a run in which every backend is new.
struct ColdRun {
    double steady_tps = 0;
    double loading_s = 0;  // Until the backends have loaded their catalog caches.
    double recovery_s = 0; // Until they have also made their plans, and served any backlog.
};

// How far a cache line went.
inline constexpr auto distance_names =
    std::to_array<std::string_view>({"cluster", "die", "socket"});

// The time that backends lost to one cache line, or to the lesser lines of one structure.
struct ProfiledLine {
    std::string what;
    std::string structure; // The same for its like.
    std::string region;
    std::uint64_t lines = 0;
    double share = 0; // Of all backends' time.
    std::uint64_t retries = 0;
    std::array<std::uint64_t, distance_names.size()> transfers{};
    // If most of the time went to a field that only its neighbour's traffic moves: those two.
    std::vector<std::string> false_sharing = {};
};

// A transaction, or a wait within one.
struct TimeSpan {
    static constexpr std::size_t most_in_a_run = 100'000;

    std::uint32_t backend;
    std::string name;
    Duration from; // Since measuring began.
    Duration length;
};

// What a modelled run has beyond a native one's figures.
struct Prediction {
    std::string machine;
    bool validated = false;
    std::uint32_t cores = 0;
    std::uint32_t threads = 0;

    double tps = 0;                       // It counts parts of transactions, so a few suffice.
    std::optional<double> standard_error; // Of tps, over tps. Nothing if the run cannot tell.
    std::array<double, 2> tps_range{};    // Over OID placements.
    std::uint32_t placements = 1;
    std::array<double, 2> tps_interval{}; // Meant to hold the real value four times in five.
    double model_error = 0; // The part of that which is the model's own, as Machine::calm_error is.
    std::optional<ColdRun> cold;
    // Under draw_unknowns: one group of the machine's keys, and d log(tps) / d log(those keys).
    std::string probed_keys;
    std::optional<double> elasticity;
    double retries = 0; // Of compare-and-swap, for each transaction.
    std::array<double, activity_names.size()> time_shares{}; // Of all backends' time, by Activity.
    std::vector<HotRelation> hottest_relations;
    std::vector<ProfiledLine> lines; // Under `profile`, like the next. Dearest first.
    std::vector<TimeSpan> timeline;
    std::optional<double> offered_tps; // If every client has a rate.
    std::uint64_t accesses = 0;        // Simulated, over all placements.

    // Over the client counts of one curve.
    std::uint32_t peak_clients = 0;
    double peak_tps = 0;
};

}
