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

    void begin(const Client& client, const Transaction& transaction, Duration time);
    // `statement` is the migration's that is to blame, if it has statements.
    void begin_wait(std::uint32_t client, std::size_t statement, Duration time);
    // Does nothing if the wait was not begun.
    void end_wait(std::uint32_t client, Duration time);
    void end(const Client& client, bool has_finished, Duration time);

    // The migration sleeps from `time` for `simulated`, in place of work that takes `skipped` more.
    // Whoever waits through that sleep would have waited through the rest.
    void skip(Duration time, Duration simulated, SkippedWork skipped);
    // A time as it would be had nothing been skipped.
    Duration unskipped(Duration time) const;

    bool is_held_up() const { return lock_waiters_ > 0 || clients_behind_ > 0; }
    // Counts the queries that were due and never began, and fills in the queues.
    void close(Duration time);

private:
    // The longest wait since a queue began, whose statement is to blame for the rest of that queue.
    struct Blame {
        Duration wait{};
        std::size_t statement = 0;
    };
    struct Connection {
        Client client;
        Duration free_since{};  // When its last query ended.
        bool is_behind = false; // A lock wait has made it late for its next query.
        const Transaction* transaction = nullptr; // Its latest.
        std::optional<Blame> blame = {};

        // Of the current query.
        std::optional<Duration> begun = {};
        bool is_late = false;
        std::optional<Duration> waited = {};
        std::optional<Duration> waiting_since = {};
        std::size_t waiting_for = 0; // A statement.
    };
    struct Skip {
        Duration from;
        Duration until;
        SkippedWork work;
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
    std::vector<Skip> skips_;
    Blame pooler_blame_; // For a query that has queued only at the pooler.
    std::uint32_t lock_waiters_ = 0;
    std::uint32_t clients_behind_ = 0;
    Duration last_wait_end_ = Duration::min();
};

}
