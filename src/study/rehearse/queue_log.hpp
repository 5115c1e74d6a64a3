#pragma once

#include "pgcontend/study/rehearse/rehearse.hpp"

namespace pgcontend::rehearse {

// How often the queues and the lock table are looked at.
inline constexpr Duration tick = std::chrono::milliseconds(10);

// Counts the queued queries at every tick. It is told of each wait afterwards, since an arrival
// behind a blocked client is drawn only when that client comes to it.
class QueueLog {
public:
    void add(std::int64_t Sample::*place, Duration from, Duration until);
    // Sets the peak and the series, which keeps the fullest sample of each stretch.
    void summarize(Timeline& timeline) const;

private:
    std::vector<Sample> changes_; // By tick.
};

}
