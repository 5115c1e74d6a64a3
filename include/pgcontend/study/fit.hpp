// Fitting machines to measured curves, as docs/calibrate.md describes it.
#pragma once

#include "pgcontend/study/validate.hpp"

#include <map>

namespace pgcontend {

struct FittedMachine {
    Machine machine;
    std::map<std::string, std::string> sources; // For each key that the fit set.
};

struct Fit {
    std::map<std::string, FittedMachine> machines; // By name, without changes after a colon.
    Validation fitted;                             // Predicted by those machines.
    // Each point predicted by a fit that left out its workload or, if the file has only one, its
    // curve. Nothing if there is only one curve.
    std::optional<Validation> left_out;
    bool leaves_out_workloads = false;
};

// With `shared_too`, it also fits the keys that all machines have in common.
Fit fit_machines(Validation validation, bool shared_too, const ValidationProgress& progress);

// The machine file, with the errors as comments. For several machines, only their fitted keys.
std::string render_text(const Fit& fit);

}
