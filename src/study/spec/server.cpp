#include "server.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/observe/blocking.hpp"

namespace pgcontend::spec {
namespace {

constexpr std::uint32_t max_row_locks = 1000; // Of one transaction.

Population population_for(std::size_t sessions) {
    const auto backends = static_cast<std::uint32_t>(sessions + 1);
    return {.clients = backends, .backends = backends, .row_stamps = max_row_locks};
}

Settings settings_for(const Population& population, Settings settings) {
    fit_connections(settings, population.backends);
    settings.synchronous_commit = SynchronousCommit::off; // No statement takes time.
    return settings;
}

}

Server::Server(const Settings& settings, std::size_t sessions, std::uint64_t jitter_seed)
    : jitter(jitter_seed),
      cluster_(settings_for(population_for(sessions), settings), population_for(sessions)) {
    for (Slot slot = 0; slot <= sessions; ++slot)
        backends_.emplace_back(cluster_, slot, database_, jitter, slot < sessions);
}

void Server::serve(const std::function<void()>& client) {
    for (SqlBackend& backend : backends_)
        scheduler_.spawn([&backend] { backend.serve(); });
    scheduler_.spawn([&] {
        client();
        for (SqlBackend& backend : backends_) {
            backend.connection.query = nullptr;
            backend.cancel();
            unpark(backend.connection.server);
        }
    });
    if (!scheduler_.run() || !cluster_.is_idle())
        throw std::logic_error("the lock manager was not idle once every session had gone");
}

bool Server::is_blocked(std::size_t session) {
    const LockTable& table = cluster_.locks().table;
    while (!table.partition_locks().are_idle())
        pause();
    const auto is_session = [&](const observe::Blocker& blocker) {
        return blocker.who + 1 < backends_.size();
    };
    return std::ranges::any_of(observe::find_blocked(table.contested()),
                               [&](const observe::Blocked& blocked) {
                                   return blocked.request.slot == session &&
                                          std::ranges::any_of(blocked.blockers, is_session);
                               });
}

}
