// A cluster with some sessions, for tests that drive the kernel directly.
#pragma once

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/session.hpp"
#include "pgcontend/config/load.hpp"

#include <deque>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Each is "key=value".
using Options = std::vector<std::string>;

inline Settings settings_from(const Options& options) {
    std::vector<Assignment> assignments;
    assignments.reserve(options.size());
    for (const std::string& option : options)
        assignments.push_back(parse_assignment(option));
    return resolve(assignments);
}

inline Options operator+(Options first, const Options& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

struct Rig {
    explicit Rig(const Options& options = {}, std::uint32_t backends = 1)
        : cluster(settings_from(options), {backends, backends}) {
        for (Slot slot = 0; slot < backends; ++slot)
            sessions.emplace_back(cluster, slot);
    }

    AnonymousCluster cluster;
    std::deque<Session> sessions;
};

}
