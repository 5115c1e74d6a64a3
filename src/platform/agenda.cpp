#include "pgcontend/platform/agenda.hpp"

#include <bit>

namespace pgcontend {

void Agenda::rebuild() {
    leaves_ = std::bit_ceil(times_.size());
    times_.resize(leaves_, unscheduled);
    // With room behind the first, for whoever is scheduled just before it.
    if (const Ticks first = std::ranges::min(times_); first != unscheduled)
        base_ = std::max<Ticks>(first - out_of_reach / 2, 0);

    tree_.resize(2 * leaves_);
    for (Fibers::Id fiber = 0; fiber < leaves_; ++fiber)
        tree_[leaves_ + fiber] = entry_of(fiber);
    for (std::size_t node = leaves_ - 1; node > 0; --node)
        tree_[node] = std::min(tree_[2 * node], tree_[2 * node + 1]);
}

}
