#pragma once

#include "ticks.hpp"

#include "pgcontend/platform/fibers.hpp"

#include <algorithm>
#include <bit>

namespace pgcontend {

// When each fiber next acts. A tournament tree of words that pack the time above the fiber, so an
// update has no branch to mispredict, and ties always fall the same way.
class Agenda {
public:
    static constexpr unsigned fiber_bits = 14;
    static constexpr Ticks unscheduled = (Ticks{1} << (64 - fiber_bits)) - 1; // 19 hours.

    explicit Agenda(std::size_t fibers)
        : leaves_(std::bit_ceil(fibers)), tree_(2 * leaves_, UINT64_MAX) {}

    void schedule(Fibers::Id fiber, Ticks time) {
        auto entry = static_cast<std::uint64_t>(std::min(time, unscheduled)) << fiber_bits | fiber;
        std::size_t node = leaves_ + fiber;
        for (; node > 1; node /= 2) {
            tree_[node] = entry;
            entry = std::min(entry, tree_[node ^ 1]);
        }
        tree_[node] = entry;
    }

    Fibers::Id first() const { return tree_[1] & ((1U << fiber_bits) - 1); }
    Ticks first_time() const { return static_cast<Ticks>(tree_[1] >> fiber_bits); }
    Ticks time_of(Fibers::Id fiber) const {
        return static_cast<Ticks>(tree_[leaves_ + fiber] >> fiber_bits);
    }

private:
    std::size_t leaves_;
    std::vector<std::uint64_t> tree_;
};

}
