#include "server.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/observe/blocking.hpp"

namespace pgcontend::spec {
namespace {

Population population_for(std::size_t sessions) {
    const auto backends = static_cast<std::uint32_t>(sessions + 1);
    return {backends, backends};
}

Settings with_room_for(const Population& population, Settings settings) {
    fit_connections(settings, population.backends);
    return settings;
}

}

Server::Server(const Settings& settings, std::size_t sessions, std::uint64_t jitter_seed)
    : jitter(jitter_seed),
      cluster_(with_room_for(population_for(sessions), settings), population_for(sessions)) {
    for (Slot slot = 0; slot <= sessions; ++slot)
        backends_.emplace_back(cluster_, slot, tables_, jitter);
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
