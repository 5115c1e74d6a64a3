#pragma once

#include "pgcontend/backend/population.hpp"
#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// What the segment says of itself: enough for another process to lay out the same Cluster.
struct Manifest {
    Settings settings;
    Population population;
    std::string workload;
    std::vector<GroupLabel> groups;

    static Manifest of(const Settings& settings, const Workload& workload);

    std::string to_text() const;
    // Throws std::exception unless `text` is sound and gives the layout that this build would use.
    static Manifest parse(const std::string& text);

    // The run's Result, but for what only the postmaster knows.
    Result result(Totals totals) const;
};

}
