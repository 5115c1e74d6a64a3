#pragma once

#include <sys/types.h>

namespace pgcontend {

// A sleeping process that removes the run's relation files if the postmaster is killed outright.
// Make it before the segment and the files, so that it inherits neither.
class Janitor {
public:
    Janitor();
    ~Janitor();
    Janitor(const Janitor&) = delete;
    Janitor& operator=(const Janitor&) = delete;

private:
    int lifeline_ = -1; // A pipe's writing end, which the backends inherit.
    pid_t pid_ = -1;
};

}
