#pragma once

#include "pgcontend/config/units.hpp"

#include <algorithm>
#include <vector>

namespace pgcontend::capture {

// The lower of the middle two, since noise only ever adds time.
inline Duration median(std::vector<Duration> times) {
    std::ranges::sort(times);
    return times[(times.size() - 1) / 2];
}

}
