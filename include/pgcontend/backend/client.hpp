#pragma once

#include "pgcontend/platform/random.hpp"
#include "pgcontend/platform/scheduler.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// When a run's phases begin.
struct Timetable {
    Instant start;
    Instant measure_from;
    Instant measure_until = never;
};

// A connection from outside: it decides what to ask for, and when.
struct Client {
    // Clients are numbered through the groups in order.
    static Client numbered(std::uint32_t number, const Workload& workload, const Timetable& times,
                           std::uint64_t seed);

    const Transaction& choose(const Workload& workload);
    // The last transaction ended at `end`. At a rate, the next is due whether or not it had.
    void schedule_next(const Workload& workload, Instant end);

    Instant due = never; // Never: it has nothing more to ask.
    Random random;
    std::uint32_t number = 0;
    std::uint32_t group = 0;
    std::uint32_t tenant = 0;
    std::uint32_t attempt = 1;
    std::uint32_t position = 0; // In the mix, if its group runs once.
    std::uint64_t counted = 0;  // Transactions since warm-up.
};

}
