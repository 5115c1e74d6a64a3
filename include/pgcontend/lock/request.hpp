#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/shmem/hash.hpp"
#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend {

struct LockRequest {
    LockTag tag;
    LockMode mode = LockMode::access_share;
    LockScope scope = LockScope::transaction;
    bool nowait = false;
    Oid parent = 0; // As in Relation.
};

enum class LockResult : std::uint8_t {
    granted,
    not_available, // NOWAIT.
    timed_out,
    deadlock,
    out_of_shared_memory,
    interrupted,
};

// A tag with its hash, which chooses the partition, the bucket and the strong counter.
struct HashedTag {
    HashedTag() = default;
    explicit constexpr HashedTag(const LockTag& plain)
        : tag(plain), hash(hash_words(std::bit_cast<std::array<std::uint32_t, 4>>(plain))) {}

    LockTag tag;
    std::uint32_t hash = 0;
};

}
