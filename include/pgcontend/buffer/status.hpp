#pragma once

#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend {

// A row of pg_buffercache.
struct BufferStatus {
    bool used = false; // The rest means nothing without it.
    Oid relation = 0;
    std::uint32_t block = 0;
    unsigned pinning_backends = 0;
    unsigned usage_count = 0;
    bool dirty = false;
};

}
