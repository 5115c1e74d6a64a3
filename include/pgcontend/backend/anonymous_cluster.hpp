#pragma once

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/shmem/anonymous_memory.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// An initialized cluster with no named segment, for whatever needs no onlookers.
class AnonymousCluster : private AnonymousMemory, public Cluster {
public:
    AnonymousCluster(const Settings& settings, const Population& population,
                     Sharing sharing = Sharing::this_process)
        : AnonymousMemory(Cluster::bytes(settings, population), sharing),
          Cluster(settings, population, memory()) {
        initialize();
    }

    using AnonymousMemory::memory;
};

}
