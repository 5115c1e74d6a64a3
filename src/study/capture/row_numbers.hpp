// Gives rows numbers in place of their keys. All scripts share a table's numbers, so that they meet
// on the same rows in a replay as on the server.
#pragma once

#include "layout.hpp"

namespace pgcontend::capture {

struct TimedRowStep {
    Step step;
    double progress = 0; // The share of the statement's sleep that comes before it.
};
using RowSteps = std::map<std::size_t, std::vector<TimedRowStep>>; // By command.

// The row steps of each script, with the keys that they draw. `distributions` gains those of the
// keys.
std::vector<RowSteps> row_steps_of(const Observations& seen, const Layout& layout,
                                   std::vector<KeyDistribution>& distributions);

}
