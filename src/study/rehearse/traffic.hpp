#pragma once

#include "queue_log.hpp"
#include "stage.hpp"

#include "pgcontend/backend/interpreter.hpp"

#include <deque>

namespace pgcontend::rehearse {

// The workload's clients, a fiber each, on the first backends. A query counts as queued only if a
// lock wait held it up, so the everyday queue at a busy pooler is left out.
class Traffic {
public:
    static constexpr Duration round_trip = std::chrono::microseconds(50);

    Traffic(Stage& stage, const Population& population);

    // Called around each sleep of a backend.
    void notice_wait(Slot slot);
    bool is_held_up() const { return lock_waiters_ > 0 || clients_behind_ > 0; }
    std::uint64_t steps() const { return steps_; }
    // Once the stage is over.
    void stop();
    void summarize() const { queues_.summarize(stage_.timeline); }

private:
    struct Server {
        Server(Stage& stage, Slot slot)
            : session(stage.cluster, slot), interpreter(stage.cluster, stage.workload, session) {}

        Session session;
        Interpreter interpreter;
        std::optional<Duration> waiting_since;
        std::optional<Duration> waited; // By the current query.
        LockTag awaited;
        LockMode mode = LockMode::access_share;
    };

    struct Connection {
        Channel channel{};
        Client client;
        Server* server = nullptr;
        bool is_behind = false; // A lock wait has made it late for its next query.
    };

    void run(Connection& connection);
    // True if the query was held up.
    bool query(Connection& connection);
    // True if the query failed, or committed, before the end.
    bool execute(Client& client, Server& server);
    void borrow_server(Connection& connection);
    void return_server(Connection& connection);
    void end_wait(Server& server);
    void count_stall(Duration due, Duration stall, bool has_finished);

    Stage& stage_;
    bool is_pooled_;
    std::deque<Server> servers_;
    std::deque<Connection> connections_;
    std::vector<Server*> free_servers_;
    std::deque<Connection*> pooler_queue_;
    std::vector<Watcher::Name> group_names_;

    QueueLog queues_;
    std::uint32_t lock_waiters_ = 0;
    std::uint32_t clients_behind_ = 0;
    Duration last_wait_end_ = Duration::min();
    std::uint64_t steps_ = 0;
};

}
