#include "ballast.hpp"

namespace pgcontend::exploring {

// Filling a table that can grow takes many schedules' time, so it is done seldom.
void crowd_lock_table(LockManager& locks, Random& random) {
    constexpr std::uint64_t first_key = std::uint64_t{1} << 32; // Above the programs' key.
    const std::uint64_t most = random.chance(0.03) ? 20'000 : 64 + random.below(64);
    std::uint64_t key = first_key;
    while (key < first_key + most && locks.acquire({LockTag::advisory(key), LockMode::exclusive,
                                                    LockScope::session}) == LockResult::granted)
        ++key;
    for (std::uint32_t left = random.below(8); left > 0; --left)
        locks.release(LockTag::advisory(--key), LockMode::exclusive, LockScope::session);
}

std::vector<LockTag> crowd_fast_path(LockManager& locks, LockCounters& counters,
                                     const Schema& schema, std::uint32_t most, Random& random) {
    // The first overflow shows only that one group is full.
    const std::uint32_t overflows = 1 + random.below(8);
    std::vector<LockTag> held;
    for (std::uint32_t index = 0; index < most && counters.fastpath_overflows < overflows;
         ++index) {
        const LockTag tag = schema.bystander(index);
        locks.acquire({tag, ballast_mode, LockScope::session});
        if (counters.fastpath_hits > held.size())
            held.push_back(tag);
        else
            locks.release(tag, ballast_mode, LockScope::session);
    }
    for (std::uint32_t left = random.below(4); left > 0 && !held.empty(); --left)
        shed_one(locks, held, random);
    counters = {};
    return held;
}

void shed_one(LockManager& locks, std::vector<LockTag>& held, Random& random) {
    std::swap(held[random.below(static_cast<std::uint32_t>(held.size()))], held.back());
    locks.release(held.back(), ballast_mode, LockScope::session);
    held.pop_back();
}

}
