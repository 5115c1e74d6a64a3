#include "lock_traffic.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/platform/round_robin.hpp"
#include "pgcontend/workload/mix.hpp"

#include <algorithm>

namespace pgcontend {

LockTraffic::LockTraffic(const Settings& settings, const Workload& workload) {
    const RoundRobin idle_scheduler;
    AnonymousCluster cluster(settings, {});
    Session session(cluster, 0);
    Interpreter interpreter(cluster, workload, session);
    Random random(settings.seed);

    constexpr int keys = 4;
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t index = 0; index < shares.size(); ++index) {
        for (int key = 0; key < keys && shares[index] > 0; ++key) {
            bool goes_on = interpreter.start((key + 0.5) / keys, random, 0);
            for (const Step& step : workload.transactions[index].steps)
                if (goes_on && (std::holds_alternative<step::Lock>(step) ||
                                std::holds_alternative<step::DrawKey>(step)))
                    goes_on = interpreter.advance(step);

            for (const LockStatus& lock : cluster.lock_status()) {
                if (lock.tag.type != LockTagType::relation) continue;
                relation_locks += shares[index] / keys;
                if (!lock.fastpath)
                    main_table_locks[lock.tag.relation_oid()] += shares[index] / keys;
            }
            interpreter.finish(Ending::disconnect);
        }
    }
}

std::uint32_t LockTraffic::partition_of(Oid relation, const Settings& settings) {
    return HashedTag(LockTag::relation(relation)).hash % settings.lock_partitions;
}

// Many shifts are ranked by how unevenly they load the partitions, which is cheap, and the few that
// are run are evenly spaced quantiles. Their median is far steadier than that of as many at random.
std::vector<Oid> LockTraffic::placements(const Settings& settings) const {
    const bool oids_are_known = !settings.workload_file.empty() || settings.is_given("first_oid");
    if (main_table_locks.empty() || (oids_are_known && !settings.is_given("placements")))
        return {0};

    constexpr std::size_t candidates = 199;
    constexpr Oid largest_shift = 1'000'000;
    Random random(settings.seed);
    std::vector<std::pair<double, Oid>> ranked;
    while (ranked.size() < candidates) {
        const Oid shift = random.below(largest_shift);
        std::vector<double> loads(settings.lock_partitions);
        for (const auto& [oid, locks] : main_table_locks)
            loads[partition_of(oid + shift, settings)] += locks;
        double unevenness = 0;
        for (const double load : loads)
            unevenness += load * load * load;
        ranked.emplace_back(unevenness, shift);
    }
    std::ranges::sort(ranked);

    std::vector<Oid> shifts;
    for (std::size_t index = 0; index < settings.placements; ++index)
        shifts.push_back(ranked[(2 * index + 1) * candidates / (2 * settings.placements)].second);
    return shifts;
}

void shift_oids(Workload& workload, Oid shift) {
    for (Relation& relation : workload.relations) {
        relation.oid += shift;
        relation.parent += relation.parent != 0 ? shift : 0;
    }
}

}
