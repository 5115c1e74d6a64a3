// How large must the fast path be? One backend runs the workload's lock steps on the real lock
// manager, once for each size.
#pragma once

#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// The workload at one value of max_locks_per_transaction. Locks are the weak relation locks that
// could take the fast path, and figures are for the average transaction.
struct FastPathSize {
    std::uint32_t max_locks_per_transaction = 0;
    double hits = 0;
    double overflows = 0;
    // The share of those locks' rows in pg_locks that have fastpath = true, at random moments.
    // Nothing if no time passes while one is held.
    std::optional<double> sampled_ratio;

    // 1 when no lock was asked for, since nothing overflowed.
    double hit_ratio() const { return overflows > 0 ? hits / (hits + overflows) : 1; }
};

struct FastPathSizing {
    // Why there is no smallest value.
    enum class Obstacle : std::uint8_t {
        none,
        no_fast_path,
        not_sized,
        fixed_size,
        too_many_locks,
        crowded
    };

    std::vector<FastPathSize> sizes; // Each power of two from 16 to 16,384.
    // The least max_locks_per_transaction that leaves no overflow.
    std::optional<std::uint32_t> smallest;
    Obstacle obstacle = Obstacle::none;
    std::string explanation; // Of the obstacle, for people.

    std::uint64_t transactions = 0; // Run at each size.
    // They cover every choice of relation and tenant. If not, they are a seeded sample.
    bool exhaustive = true;
};

FastPathSizing size_fast_path(const Settings& settings, const Workload& workload);

std::string render_text(const FastPathSizing& sizing);
// The result's object, with the sizing as its `fastpath_sizes`.
std::string render_json(const Result& result, const FastPathSizing& sizing);

}
