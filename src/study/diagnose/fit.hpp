// Fits what could not be seen, and then holds the model to the server.
#pragma once

#include "pgcontend/study/advise.hpp"
#include "replica.hpp"

#include <algorithm>

namespace pgcontend::diagnosis {

struct Check {
    enum class Basis : std::uint8_t {
        given,     // The model was built from it.
        fitted,    // Something was adjusted until it agreed.
        minor,     // Too little time goes to it for a test of the model.
        predicted, // Only this agreement is evidence.
    };

    std::string figure; // "tps", "active_sessions", or a wait event, in sessions.
    double observed = 0;
    double modelled = 0;
    bool agrees = false;
    Basis basis = Basis::predicted;
};

struct Fitted {
    std::string what;
    std::string value;
    std::string bounds;
};

struct Fit {
    Unknowns unknowns;
    std::vector<Fitted> fitted;
    std::vector<Check> checks;
    std::uint64_t accesses = 0; // That the last run simulated, as a measure of what a run costs.

    bool agrees() const { return std::ranges::all_of(checks, &Check::agrees); }
};

struct Subject {
    const Recording& recording;
    const Measures& measures;
    const Traffic& traffic;
    const Contention& contention;
    const Replica& replica;
};

Machine with_wake_delay(Machine machine, Duration delay);

// Only the question's machine and on_progress count. Unless `knows_cores`, the machine has a core
// for everybody.
Fit fit_model(const Subject& subject, const Question& question, bool knows_cores);

}
