#pragma once

#include "pgcontend/backend/population.hpp"
#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// What is run, under any engine. A segment carries it as text, which is enough for another process
// to lay out the same Cluster.
struct Manifest {
    Settings settings;
    Population population;
    std::string workload;
    std::vector<GroupLabel> groups;
    bool timed_work = false;
    std::optional<Coverage> coverage = {}; // Not in the text.

    static Manifest of(const Settings& settings, const Workload& workload);

    std::string to_text() const;
    // Throws std::exception unless `text` is sound and gives the layout that this build would use.
    static Manifest parse(const std::string& text);

    // The run's Result, but for what only its engine knows.
    Result result(Totals totals) const;
};

}
