#pragma once

#include "line_profiler.hpp"

#include "pgcontend/backend/cluster.hpp"

namespace pgcontend {

// Says what each line holds. `share` is the time lost to all
// of them, which it divides. A buffer is named after the page that it holds now.
std::vector<ProfiledLine> name_lines(const LineProfiler::Lines& lines, Cluster& cluster,
                                     const Workload& workload, double share);

}
