#include "lock_traffic.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/platform/round_robin.hpp"
#include "pgcontend/workload/mix.hpp"

#include <algorithm>
#include <set>

namespace pgcontend {

LockTraffic::LockTraffic(const Settings& settings, const Workload& workload) {
    const RoundRobin idle_scheduler;
    AnonymousCluster cluster(settings, {});
    Session session(cluster, 0);
    Interpreter interpreter(cluster, workload, session);
    Random random(settings.seed);
    const LockCounters& counters = session.counters.locks;

    const auto add = [&](const Transaction& transaction, double share) {
        std::set<std::pair<Oid, LockMode>> locked;
        for (const Step& step : transaction.steps) {
            if (!decides_locks(step)) continue;
            const std::uint64_t hits = counters.local_hits + counters.fastpath_hits;
            if (!interpreter.advance(step)) break;
            const auto* const lock = std::get_if<step::Lock>(&step);
            if (lock == nullptr || lock->target.type != LockTagType::relation) continue;

            const LockTag tag = interpreter.resolve(lock->target).tag;
            if (locked.emplace(tag.relation_oid(), lock->mode).second) relation_locks += share;
            if (counters.local_hits + counters.fastpath_hits == hits)
                main_table_locks[{tag.relation_oid(), tag.database()}] += share;
        }
    };

    constexpr int keys = 4;
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t index = 0; index < shares.size(); ++index) {
        for (int key = 0; key < keys && shares[index] > 0; ++key) {
            if (interpreter.start((key + 0.5) / keys, random, 0))
                add(workload.transactions[index], shares[index] / keys);
            interpreter.finish(Ending::disconnect);
        }
    }
}

std::uint32_t LockTraffic::Target::partition(Oid shift, const Settings& settings) const {
    return HashedTag(LockTag::relation(relation + shift, database)).hash % settings.lock_partitions;
}

std::vector<double> LockTraffic::partition_loads(Oid shift, const Settings& settings) const {
    std::vector<double> loads(settings.lock_partitions);
    for (const auto& [target, locks] : main_table_locks)
        loads[target.partition(shift, settings)] += locks;
    return loads;
}

// Many shifts are ranked by how unevenly they load the partitions, which is cheap, and the few that
// are run are evenly spaced quantiles. Their median is far steadier than that of as many at random.
std::vector<Oid> LockTraffic::placements(const Settings& settings) const {
    if (main_table_locks.empty() || !varies_oids(settings)) return {0};

    constexpr std::size_t candidates = 199;
    constexpr Oid largest_shift = 1'000'000;
    Random random(settings.seed);
    std::vector<std::pair<double, Oid>> ranked;
    while (ranked.size() < candidates) {
        const Oid shift = random.below(largest_shift);
        double unevenness = 0;
        for (const double load : partition_loads(shift, settings))
            unevenness += load * load * load;
        ranked.emplace_back(unevenness, shift);
    }
    std::ranges::sort(ranked);

    std::vector<Oid> shifts;
    for (std::size_t index = 0; index < settings.placements; ++index)
        shifts.push_back(ranked[(2 * index + 1) * candidates / (2 * settings.placements)].second);
    return shifts;
}

bool varies_oids(const Settings& settings) {
    return settings.is_given("placements") ||
           (settings.workload_file.empty() && !settings.is_given("first_oid"));
}

void shift_oids(Workload& workload, Oid shift) {
    for (Relation& relation : workload.relations) {
        relation.oid += shift;
        relation.parent += relation.parent != 0 ? shift : 0;
    }
}

}
