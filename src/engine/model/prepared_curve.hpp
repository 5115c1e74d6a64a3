#pragma once

#include "simulation.hpp"

namespace pgcontend {

// What the points of a curve have in common, whatever the machine: what their allocator does, and
// the placements of their OIDs.
class PreparedCurve {
public:
    using Adapt = std::function<void(Workload&)>;

    PreparedCurve(Settings first, Adapt adapt);

    std::size_t placements() const { return placements_.size(); }
    Oid middle_shift() const { return placements_.front().shift; }

    // Whether it loads the lock partitions so like the middle one that the model's own error hides
    // the difference.
    bool is_like_the_middle(std::size_t placement) const;

    // Fits the settings' max_connections too.
    Workload load(Settings& settings) const;
    Result run(const Machine& machine, Settings settings, std::size_t placement,
               Precision precision, const ModelObserver& observer) const;
    // Of a transaction, with one client and no work_per_transaction.
    Duration bare_time(const Machine& machine) const;

private:
    Settings first_;
    Adapt adapt_;
    MemoryTrace memory_;
    std::vector<LockTraffic> placements_;
    bool leaks_ = false;
};

}
