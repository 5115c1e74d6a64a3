#include "queue_log.hpp"

namespace pgcontend::rehearse {
namespace {

constexpr std::size_t max_samples = 1000;

std::size_t first_tick_from(Duration time) {
    return static_cast<std::size_t>((time + tick - Duration(1)) / tick);
}

}

void QueueLog::add(std::int64_t Sample::*place, Duration from, Duration until) {
    const std::size_t first = first_tick_from(from);
    const std::size_t end = first_tick_from(until);
    if (first >= end) return;
    if (end >= changes_.size()) changes_.resize(end + 1);
    ++(changes_[first].*place);
    --(changes_[end].*place);
}

void QueueLog::summarize(Timeline& timeline) const {
    const std::size_t ticks = first_tick_from(timeline.length);
    const std::size_t stretch = (ticks + max_samples - 1) / max_samples;
    Sample sample;
    for (std::size_t index = 0; index < ticks; ++index, sample.time += tick) {
        if (index < changes_.size()) {
            sample.on_locks += changes_[index].on_locks;
            sample.at_pooler += changes_[index].at_pooler;
            sample.at_clients += changes_[index].at_clients;
        }
        if (sample.total() > timeline.peak.total()) timeline.peak = sample;
        if (index % stretch == 0)
            timeline.series.push_back(sample);
        else if (sample.total() > timeline.series.back().total())
            timeline.series.back() = sample;
    }
}

}
