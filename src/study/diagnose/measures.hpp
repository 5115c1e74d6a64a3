// The server as it was measured, with no model.
#pragma once

#include "waits.hpp"

namespace pgcontend::diagnosis {

struct Measures {
    // Average sessions, by wait event. "CPU" is for those that have none.
    using ByWait = std::map<std::string, double>;
    struct Moment {
        double seconds = 0;
        ByWait active;
    };

    double tps = 0;
    double rollbacks_per_s = 0; // They are part of tps.
    Sessions sessions;
    ByWait active;
    std::vector<Moment> timeline;
    std::uint32_t connections = 0;  // The most.
    double busy_elsewhere = 0;      // Sessions of other databases.
    std::size_t busy_sightings = 0; // Of sessions that were not idle, over all samples.

    // The wait of that class with the most sessions. Empty if there is none.
    std::string top_wait(Spent spent) const;
};

inline constexpr const char* no_wait = "CPU";
inline constexpr const char* hidden_flush = "commit_delay";

// For a key of Measures::ByWait.
Spent spent_under(const std::string& label);

Measures measure(const Recording& recording);

}
