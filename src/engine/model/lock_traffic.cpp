#include "lock_traffic.hpp"

#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/platform/event_scheduler.hpp"
#include "pgcontend/workload/mix.hpp"

#include <algorithm>
#include <set>

namespace pgcontend {
namespace {

constexpr std::size_t most_candidates = 199;
constexpr std::size_t fewest_candidates = 21;
constexpr std::size_t steps_for_candidates = 300'000;
constexpr std::size_t most_draws = 16;
constexpr Oid largest_shift = 1'000'000;

// One backend never fills slots that all of them share, so there any lock may overflow.
Settings without_shared_slots(Settings settings) {
    if (chosen_design<FastPathDesign>(settings).shares_slots) settings.fastpath = "none";
    return settings;
}

bool is_keyed(const Step& step) {
    const auto* lock = std::get_if<step::Lock>(&step);
    return lock != nullptr && lock->target.relation.count > 1;
}

class LoneBackend {
public:
    LoneBackend(const Settings& settings, const Workload& workload)
        : workload_(workload), shares_(transaction_shares(workload)),
          tenants_(working_tenants(workload)), cluster_(without_shared_slots(settings), {}),
          session_(cluster_, 0), interpreter_(cluster_, workload, session_) {}

    std::size_t steps_taken() const { return steps_taken_; }

    // As the workload's OIDs are now.
    LockTraffic traffic() {
        LockTraffic traffic;
        traffic.partition_loads.resize(cluster_.settings().lock_partitions);
        Random random(1);
        for (std::size_t number = 0; number < shares_.size(); ++number) {
            if (shares_[number] == 0) continue;
            const Transaction& transaction = workload_.transactions[number];
            const std::size_t draws = std::ranges::any_of(transaction.steps, is_keyed)
                                          ? most_draws
                                          : std::min(tenants_.size(), most_draws);
            for (std::size_t draw = 0; draw < draws; ++draw) {
                const double key = (static_cast<double>(draw) + 0.5) / static_cast<double>(draws);
                if (interpreter_.start(key, random, tenants_[draw % tenants_.size()]))
                    add(traffic, transaction, shares_[number] / static_cast<double>(draws));
                interpreter_.finish(Ending::disconnect);
            }
        }
        return traffic;
    }

    // Tries the catalogs at some of the points at which a transaction has just locked a relation.
    double share_overflowing(const std::vector<Oid>& catalogs) {
        constexpr std::size_t most_points = 200;
        const LockCounters& counters = session_.counters.locks;
        double tried = 0;
        double overflowed = 0;
        Random random(1);
        for (std::size_t number = 0; number < shares_.size(); ++number) {
            const std::vector<Step>& steps = workload_.transactions[number].steps;
            if (shares_[number] == 0 || !interpreter_.start(0.5, random, tenants_.front()))
                continue;
            const double chance =
                static_cast<double>(most_points) / static_cast<double>(steps.size());
            for (const Step& step : steps) {
                const std::size_t held = session_.locks.held();
                if (decides_locks(step) && !interpreter_.advance(step)) break;
                if (session_.locks.held() <= held || !random.chance(chance)) continue;
                for (const Oid oid : catalogs) {
                    const LockRequest request{LockTag::relation(oid, database_oid),
                                              LockMode::access_share};
                    const std::uint64_t hits = counters.local_hits + counters.fastpath_hits;
                    if (session_.locks.acquire(request) != LockResult::granted) continue;
                    session_.locks.release(request.tag, request.mode);
                    tried += 1 / std::min(chance, 1.0);
                    if (counters.local_hits + counters.fastpath_hits == hits)
                        overflowed += 1 / std::min(chance, 1.0);
                }
            }
            interpreter_.finish(Ending::disconnect);
        }
        return tried > 0 ? overflowed / tried : 0;
    }

private:
    void add(LockTraffic& traffic, const Transaction& transaction, double share) {
        const LockCounters& counters = session_.counters.locks;
        std::set<std::pair<Oid, LockMode>> locked;
        for (const Step& step : transaction.steps) {
            if (!decides_locks(step)) continue;
            ++steps_taken_;
            const std::uint64_t hits = counters.local_hits + counters.fastpath_hits;
            if (!interpreter_.advance(step)) break;
            const auto* const lock = std::get_if<step::Lock>(&step);
            if (lock == nullptr || lock->target.type != LockTagType::relation) continue;
            const LockTag tag = interpreter_.resolve(lock->target).tag;
            if (locked.emplace(tag.relation_oid(), lock->mode).second)
                traffic.relation_locks += share;
            if (counters.local_hits + counters.fastpath_hits != hits) continue;
            const std::uint32_t partition =
                HashedTag(tag).hash % cluster_.settings().lock_partitions;
            traffic.partition_loads[partition] += share;
            traffic.main_table_locks[{interpreter_.chosen(lock->target.relation),
                                      tag.relation_oid(), partition}] += share;
        }
    }

    const Workload& workload_;
    std::vector<double> shares_;
    std::vector<std::uint32_t> tenants_;
    EventScheduler idle_scheduler_;
    AnonymousCluster cluster_;
    Session session_;
    Interpreter interpreter_;
    std::size_t steps_taken_ = 0;
};

}

std::optional<std::uint32_t> LockTraffic::busiest_partition() const {
    if (main_table_locks.empty()) return std::nullopt;
    return std::ranges::max_element(partition_loads) - partition_loads.begin();
}

LockTraffic traffic_of(const Settings& settings, const Workload& workload) {
    return LoneBackend(settings, workload).traffic();
}

double share_overflowing(const std::vector<Oid>& catalogs, const Settings& settings,
                         const Workload& workload) {
    return LoneBackend(settings, workload).share_overflowing(catalogs);
}

// Many shifts are ranked by how unevenly they load the partitions, which is cheap, and the few that
// are run are evenly spaced quantiles. Their median is far steadier than that of as many at random.
// The shifts are the same for every seed, since they describe the schema and not the run.
std::vector<LockTraffic> choose_placements(const Settings& settings, Workload workload) {
    LoneBackend backend(settings, workload);
    const auto traffic_at = [&](Oid shift) {
        workload.tenants.shift = shift;
        LockTraffic traffic = backend.traffic();
        traffic.shift = shift;
        return traffic;
    };
    if (!varies_oids(settings)) return {traffic_at(0)};
    if (settings.draw_unknowns) return {traffic_at(Random(settings.seed).below(largest_shift))};

    Random random(1);
    std::vector<std::pair<double, Oid>> ranked;
    while (ranked.size() < fewest_candidates ||
           (ranked.size() < most_candidates && backend.steps_taken() < steps_for_candidates)) {
        const Oid shift = random.below(largest_shift);
        double unevenness = 0;
        for (const double load : traffic_at(shift).partition_loads)
            unevenness += load * load * load;
        ranked.emplace_back(unevenness, shift);
    }
    std::ranges::sort(ranked);
    if (ranked.back().first == 0) return {traffic_at(0)};

    // An odd number, so that one of them is the median.
    const std::size_t count = settings.placements | 1;
    std::vector<LockTraffic> placements;
    for (std::size_t index = 0; index < count; ++index)
        placements.push_back(
            traffic_at(ranked[(2 * index + 1) * ranked.size() / (2 * count)].second));
    std::swap(placements.front(), placements[count / 2]);
    return placements;
}

bool varies_oids(const Settings& settings) {
    return settings.is_given("placements") ||
           (settings.workload_file.empty() && !settings.is_given("first_oid"));
}

}
