// For studies in which one backend takes a transaction's locks, to see which get the fast path.
#pragma once

#include "pgcontend/backend/anonymous_cluster.hpp"

namespace pgcontend {

// Pages and malloc make no difference to locks, and this process has not preloaded jemalloc.
inline Settings for_locks_alone(Settings settings) {
    settings.shared_buffers = 16;
    settings.allocator = "glibc";
    return settings;
}

// Only the fast path is in question, so the main table gets room for all of `locks`.
inline Settings for_lone_backend(Settings settings, std::size_t locks) {
    settings.max_connections = 1;
    settings.max_prepared_transactions = 0;
    settings.max_locks_per_transaction =
        static_cast<std::uint32_t>(locks / settings.max_backends()) + 10;
    return for_locks_alone(settings);
}

inline bool could_take_fast_path(const LockStatus& row) {
    return row.tag.type == LockTagType::relation && row.tag.database() == database_oid &&
           is_weak(row.mode);
}

}
