#pragma once

#include "pgcontend/backend/population.hpp"
#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/workload.hpp"

#include <map>
#include <string>
#include <vector>

namespace pgcontend {

// What is run, under any engine. A segment carries it as text, which is enough for another process
// to lay out the same Cluster.
struct Manifest {
    Settings settings;
    Population population;
    std::string workload;
    std::vector<GroupLabel> groups;
    bool timed_work = false;
    std::optional<Coverage> coverage = {}; // Not in the text, nor are the next two.
    std::vector<std::string> transaction_names = {};
    std::map<std::uint32_t, std::string> row_table_names = {}; // By place, as row steps name them.

    static Manifest of(const Settings& settings, const Workload& workload);

    std::string to_text() const;
    // Throws std::exception unless `text` is sound and gives the layout that this build would use.
    static Manifest parse(const std::string& text);

    // The run's Result, but for what only its engine knows.
    Result result(Totals totals) const;
};

}
