// Every query of a watch runs in a read-only transaction that has timeouts and is rolled back, so
// none counts among the server's commits. A Sandbox would do, but it reads pg_locks as it opens.
#pragma once

#include "pgcontend/server/connection.hpp"

namespace pgcontend::server {

// The two statements that begin one. The second returns the server's clock.
std::string visit_opening(const Target& target);

// The SQL that gives a timestamp as time_in() reads it.
std::string epoch_of(std::string_view timestamp);
Duration time_in(const Rows& rows, int row, int column);

// For work that takes several round trips.
class Visit {
public:
    explicit Visit(Connection& connection);
    ~Visit();
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    Duration began() const { return began_; }

private:
    Connection& connection_;
    Duration began_{};
};

// Keeps something that is done again and again within a share of the time, by what it has cost.
class Allowance {
public:
    using Clock = std::chrono::steady_clock;

    explicit Allowance(double share) : share_(share) {}

    bool is_due() const { return Clock::now() >= due_; }
    Clock::time_point due() const { return due_; }
    void spend(Duration cost, Duration least_pause = {}) {
        due_ = Clock::now() + std::max(from_seconds(to_seconds(cost) / share_), least_pause);
    }

private:
    double share_;
    Clock::time_point due_{};
};

}
