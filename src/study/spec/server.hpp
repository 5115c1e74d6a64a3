#pragma once

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/platform/event_scheduler.hpp"
#include "sql_backend.hpp"

namespace pgcontend::spec {

// A simulated server with a backend for each session, and a last one for setup and teardown.
class Server {
public:
    Server(const Settings& settings, std::size_t sessions, std::uint64_t jitter_seed);

    // Runs `client` in a fiber beside the backends, and then disconnects them.
    void serve(const std::function<void()>& client);

    SqlBackend& backend(std::size_t index) { return backends_[index]; }
    // Whether pg_blocking_pids() would name another session: one that holds a conflicting mode, or
    // awaits one further ahead in the queue.
    bool is_blocked(std::size_t session);
    // Set once a statement has turned out to be one that cannot be simulated.
    const std::optional<std::string>& refusal() const { return database_.refusal; }

    Jitter jitter;

private:
    EventScheduler scheduler_;
    AnonymousCluster cluster_;
    Database database_;
    std::deque<SqlBackend> backends_;
};

}
