#include "lock_table.hpp"

#include "../lone_backend.hpp"
#include "pgcontend/backend/session.hpp"
#include "pgcontend/stats/result.hpp"

#include <algorithm>
#include <bit>
#include <deque>

namespace pgcontend::diagnosis {
namespace {

// The table is sized for two holders of each lock.
double share_of_nominal(const observe::Look& look, const Settings& settings) {
    return quotient(std::max(2 * look.objects, look.holds), 2 * settings.nominal_locks());
}

// Fills our own lock manager with locks that have as many holders each as the server's had.
std::uint64_t room_for(const observe::Look& look, const Settings& settings) {
    constexpr double most_holders = 32;
    const double holders = std::clamp(quotient(look.holds, look.objects), 1.0,
                                      std::min<double>(most_holders, settings.max_connections));
    const auto backends = static_cast<std::uint32_t>(std::ceil(holders));
    AnonymousCluster cluster(for_locks_alone(settings),
                             {.clients = backends, .backends = backends});
    std::deque<Session> sessions;
    for (Slot slot = 0; slot < backends; ++slot)
        sessions.emplace_back(cluster, slot).locks.begin_transaction();

    for (std::uint64_t holds = 0;; ++holds) {
        const auto key = static_cast<std::uint64_t>(static_cast<double>(holds) / holders);
        if (sessions[holds % backends].locks.acquire({LockTag::advisory(key), LockMode::share}) !=
            LockResult::granted)
            return holds;
    }
}

}

bool LockTableUse::is_nearly_full() const {
    return share_of_nominal >= 0.75 || is_about_to_fail();
}

bool LockTableUse::is_about_to_fail() const {
    return room && quotient(holds, *room) >= 0.7;
}

std::uint32_t LockTableUse::cure(const Settings& settings) const {
    constexpr double largest = 1 << 30;
    const double needed = settings.max_locks_per_transaction * std::max(2 * share_of_nominal, 1.5);
    return std::bit_ceil(static_cast<std::uint32_t>(std::min(needed, largest)));
}

LockTableUse find_lock_table_use(const Recording& recording, const Settings& settings) {
    LockTableUse use;
    const observe::Look* fullest = nullptr;
    for (const Sample& sample : recording.samples) {
        use.was_seen |= sample.look.has_value();
        if (!sample.look || share_of_nominal(*sample.look, settings) <= use.share_of_nominal)
            continue;
        fullest = &*sample.look;
        use.share_of_nominal = share_of_nominal(*fullest, settings);
    }
    if (fullest == nullptr) return use;

    use.holds = fullest->holds;
    for (const observe::Holder& holder : fullest->holders)
        if (holder.locks > use.largest_holds) {
            use.largest_holds = holder.locks;
            use.largest_holder = holder.pid;
        }
    // A larger table would take gigabytes to fill here, and has little to borrow for its size.
    constexpr std::uint64_t largest_to_fill = 1'000'000;
    if (use.share_of_nominal >= 0.5)
        use.room = std::max(
            use.holds, settings.nominal_locks() <= largest_to_fill
                           ? room_for(*fullest, settings)
                           : static_cast<std::uint64_t>(quotient(use.holds, use.share_of_nominal)));
    return use;
}

}
