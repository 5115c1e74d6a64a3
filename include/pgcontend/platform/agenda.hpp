#pragma once

#include "pgcontend/platform/fibers.hpp"
#include "pgcontend/platform/ticks.hpp"

#include <algorithm>
#include <vector>

namespace pgcontend {

// When each fiber next acts. A tournament tree of words that pack the time above the fiber, so an
// update has no branch to mispredict, and ties always fall the same way. A word has room for 19
// hours, so it counts from a base that moves on when the first time is out of reach.
class Agenda {
public:
    static constexpr unsigned fiber_bits = 14;
    static constexpr Ticks unscheduled = INT64_MAX;

    Agenda() { rebuild(); }

    void schedule(Fibers::Id fiber, Ticks time) {
        if (fiber >= times_.size()) [[unlikely]]
            times_.resize(2 * std::size_t{fiber}, unscheduled);
        times_[fiber] = time;
        if (fiber >= leaves_ || time < base_) [[unlikely]]
            return rebuild();
        std::uint64_t entry = entry_of(fiber);
        std::size_t node = leaves_ + fiber;
        for (; node > 1; node /= 2) {
            tree_[node] = entry;
            entry = std::min(entry, tree_[node ^ 1]);
        }
        tree_[node] = entry;
        if (entry >> fiber_bits == out_of_reach) [[unlikely]]
            rebuild();
    }

    Fibers::Id first() const { return tree_[1] & ((1U << fiber_bits) - 1); }
    Ticks first_time() const { return times_[first()]; }
    Ticks time_of(Fibers::Id fiber) const { return times_[fiber]; }

private:
    static constexpr Ticks out_of_reach = (Ticks{1} << (64 - fiber_bits)) - 1;

    std::uint64_t entry_of(Fibers::Id fiber) const {
        const auto ahead =
            static_cast<std::uint64_t>(std::min(times_[fiber] - base_, out_of_reach));
        return ahead << fiber_bits | fiber;
    }
    void rebuild();

    std::vector<Ticks> times_{unscheduled};
    Ticks base_ = 0;
    std::size_t leaves_ = 1;
    std::vector<std::uint64_t> tree_;
};

}
