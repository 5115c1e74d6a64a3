// The transactions that stand for a workload when only its locks matter.
#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// A transaction, cut down to what decides which locks are held and when.
struct LockScript {
    struct Line {
        const Step* step; // In the workload.
        double held_for;  // The seconds from this step to the next line's.
    };
    struct Case {
        double key;
        std::uint32_t tenant;
        double share; // Of all the workload's transactions.
    };

    std::vector<Line> lines;
    double seconds = 0; // The sum of held_for.
    std::vector<Case> cases;
};

struct LockCases {
    std::vector<LockScript> scripts;
    bool exhaustive = true;
};

// Every key and tenant that gives different locks or, where they are too many, a sample.
LockCases lock_cases(const Settings& settings, const Workload& workload);

}
