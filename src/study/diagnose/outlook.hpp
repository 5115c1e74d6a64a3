// What other loads would do to the server, by the model.
#pragma once

#include "pgcontend/study/advise.hpp"

namespace pgcontend::diagnosis {

struct Outlook {
    struct Point {
        double load = 0; // As a multiple of the present traffic.
        Duration mean_latency{};
        Duration p99_latency{};
    };
    // Throughput falls as more sessions wait, so a queue that has formed outlasts its cause.
    struct Collapse {
        double starts_at_tps = 0;
        double ends_at_tps = 0;
    };

    double capacity = 0;
    std::vector<Cause> limit;
    std::uint32_t clients = 0; // The connections that the capacity is for.
    std::vector<Point> curve;  // Below the capacity.
    std::optional<Collapse> collapse;
};

// `advice` answers `question`, whose traffic is `tps`.
Outlook look_ahead(Question question, const Advice& advice, double tps,
                   std::optional<double> growth);

}
