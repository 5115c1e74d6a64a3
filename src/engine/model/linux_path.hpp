#pragma once

#include "topology.hpp"

#include <queue>

namespace pgcontend {

// A path through Linux that writes some cache lines that all CPUs share: reference counts, free
// lists and statistics. A call waits for each line to arrive, and at the hottest for every other
// caller, so the whole machine's rate has a limit.
class LinuxPath {
public:
    LinuxPath(const Topology& topology, double lines, double serial_lines)
        : topology_(topology), lines_(lines), serial_lines_(serial_lines) {}

    // How long `calls` calls, begun at `now`, spend on those lines. Call in order of time.
    Ticks pass(Ticks now, Place place, std::uint64_t calls) {
        while (!exits_.empty() && exits_.top() <= now)
            exits_.pop();
        // Each call meets different callers, so its lines come from the average distance.
        constexpr double memory = 1.0 / 32;
        if (last_.core != 0 && last_.core != place.core)
            transfer_ +=
                memory * (static_cast<double>(topology_.nearest(place, last_.cluster)) - transfer_);
        last_ = place;

        const double transfers = lines_ + serial_lines_ * static_cast<double>(exits_.size());
        const auto time = static_cast<Ticks>(static_cast<double>(calls) * transfers * transfer_);
        exits_.push(now + time);
        return time;
    }

private:
    const Topology& topology_;
    double lines_;
    double serial_lines_;
    Place last_;
    double transfer_ = 0;
    std::priority_queue<Ticks, std::vector<Ticks>, std::greater<>> exits_; // Of the callers inside.
};

}
