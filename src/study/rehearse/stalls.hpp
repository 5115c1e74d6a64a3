#pragma once

#include "queue_log.hpp"

#include "pgcontend/backend/listener.hpp"

namespace pgcontend::rehearse {

// Follows the traffic's queries, and counts those that a lock wait held up. The everyday queue at a
// busy pooler is left out.
class StallCounter {
public:
    // Times count from `start`.
    StallCounter(const Settings& settings, const Workload& workload, Instant start,
                 Timeline& timeline);

    void begin(const Client& client, Duration time);
    void wait(std::uint32_t client, bool is_waiting, Duration time);
    void end(const Client& client, bool has_finished, Duration time);

    bool is_held_up() const { return lock_waiters_ > 0 || clients_behind_ > 0; }
    // Counts the queries that were due and never began, and fills in the queues.
    void close(Duration time);

private:
    struct Connection {
        Client client;
        Duration free_since{};  // When its last query ended.
        bool is_behind = false; // A lock wait has made it late for its next query.

        // Of the current query.
        std::optional<Duration> begun = {};
        bool is_late = false;
        std::optional<Duration> waited = {};
        Duration waiting_since{};
    };

    Duration due_of(const Connection& connection) const { return connection.client.due - start_; }
    bool was_kept_at_pooler(const Connection& connection) const;
    void count(const Connection& connection, Duration begun, bool has_finished);

    const Workload& workload_;
    Instant start_;
    bool is_pooled_;
    Timeline& timeline_;
    std::vector<Connection> connections_;
    QueueLog queues_;
    std::uint32_t lock_waiters_ = 0;
    std::uint32_t clients_behind_ = 0;
    Duration last_wait_end_ = Duration::min();
};

}
