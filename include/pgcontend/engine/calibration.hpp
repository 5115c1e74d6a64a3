// Measures this host, so that the model can stand in for it. docs/calibrate.md has the methods.
#pragma once

#include "pgcontend/engine/model/machine.hpp"

#include <map>

namespace pgcontend {

struct Calibration {
    Machine machine;
    std::string processor;
    std::map<std::string, std::string> sources; // For each key: how it was measured, or why not.
    std::vector<std::string> cautions;
};

// Takes a few seconds, on the CPUs that this process may use. It forks, so the process must have
// one thread. Throws std::runtime_error.
Calibration calibrate();

}
