// Sessions take a transaction's locks on the real lock manager, and stop where it holds the most.

#include "../lone_backend.hpp"
#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/study/advise.hpp"
#include "pgcontend/workload/mix.hpp"
#include "schema.hpp"

#include <bit>
#include <deque>
#include <map>
#include <set>

namespace pgcontend {
namespace {

constexpr std::uint32_t largest_cure = 1 << 20;
constexpr double cure_margin = 0.85; // The real table may run out this much sooner.

struct Peak {
    std::vector<Step> steps; // None of them waits.
    std::size_t locks = 0;
};

Peak peak_of(const Transaction& transaction) {
    const auto identity = [](const auto& step) {
        const LockTarget& target = step.target;
        return std::tuple(target.type, target.relation.first, target.catalog, target.id, step.mode);
    };
    std::set<decltype(identity(step::Lock{}))> held;
    Peak peak;
    std::size_t length = 0;
    for (const Step& step : transaction.steps) {
        if (const auto* lock = std::get_if<step::Lock>(&step)) {
            held.insert(identity(*lock));
            std::get<step::Lock>(peak.steps.emplace_back(step)).nowait = true;
        } else if (const auto* unlock = std::get_if<step::Unlock>(&step)) {
            held.erase(identity(*unlock));
            peak.steps.push_back(step);
        } else if (std::holds_alternative<step::Commit>(step)) {
            held.clear();
            peak.steps.push_back(step);
        } else if (std::holds_alternative<step::DrawKey>(step)) {
            peak.steps.push_back(step);
        }
        if (held.size() > peak.locks) {
            peak.locks = held.size();
            length = peak.steps.size();
        }
    }
    peak.steps.resize(length);
    return peak;
}

struct Holder {
    Holder(Cluster& cluster, const Workload& workload, Slot slot)
        : session(cluster, slot), interpreter(cluster, workload, session) {}

    bool take(const Peak& peak, Random& random, std::uint32_t tenant) {
        return interpreter.start(random.fraction(), random, tenant) &&
               std::ranges::all_of(peak.steps,
                                   [&](const Step& step) { return interpreter.advance(step); });
    }

    Session session;
    Interpreter interpreter;
};

struct Refusal {
    std::uint32_t session; // From 1.
    bool out_of_memory;
};

std::optional<Refusal> fill(const Settings& settings, const Workload& workload, const Peak& peak,
                            std::uint32_t sessions) {
    AnonymousCluster cluster(for_locks_alone(settings),
                             {.clients = sessions, .backends = sessions});
    Random random(settings.seed);
    std::deque<Holder> holders;
    for (Slot slot = 0; slot < sessions; ++slot) {
        Holder& holder = holders.emplace_back(cluster, workload, slot);
        if (!holder.take(peak, random, workload.tenants.of_client(slot)))
            return Refusal{slot + 1u, holder.interpreter.finish(Ending::abort).failure ==
                                          Failure::out_of_shared_memory};
    }
    return std::nullopt;
}

}

LockTableLimit find_lock_table_limit(const Settings& given, const Workload& workload) {
    Settings settings = given;
    const std::uint32_t backends = population_of(settings, workload).backends;
    fit_connections(settings, backends);

    LockTableLimit limit;
    limit.max_connections = settings.max_connections;
    Peak largest;
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t number = 0; number < shares.size(); ++number) {
        Peak peak = peak_of(workload.transactions[number]);
        if (shares[number] == 0 || peak.locks <= largest.locks) continue;
        largest = std::move(peak);
        limit.transaction = workload.transactions[number].name;
    }

    const auto refusal = fill(settings, workload, largest, settings.max_connections);
    limit.conflicts = refusal && !refusal->out_of_memory;
    if (!refusal || limit.conflicts) return limit;
    limit.runs_out_at = refusal->session;

    limit.cure_clients = refusal->session <= backends ? backends : settings.max_connections;
    for (std::uint32_t value = std::bit_ceil(settings.max_locks_per_transaction + 1);
         value <= largest_cure && !limit.cure; value *= 2) {
        Settings raised = with(given, "max_locks_per_transaction", std::to_string(value));
        raised.max_connections = settings.max_connections;
        raised.max_locks_per_transaction = static_cast<std::uint32_t>(value * cure_margin);
        const auto still = fill(raised, workload, largest, limit.cure_clients);
        if (!still || !still->out_of_memory) limit.cure = value;
    }
    return limit;
}

std::vector<Overflow> find_overflows(const Settings& settings, const Workload& workload) {
    std::size_t most_steps = 0;
    for (const Transaction& transaction : workload.transactions)
        most_steps = std::max(most_steps, transaction.steps.size());
    AnonymousCluster cluster(for_lone_backend(settings, most_steps), {});
    Holder holder(cluster, workload, 0);
    Random random(settings.seed);

    const advising::Schema schema(workload);
    std::unordered_map<Oid, std::uint32_t> roots;
    for (std::uint32_t place = 0; place < workload.relations.size(); ++place)
        roots[workload.relations[place].oid] = schema.root(place);

    std::vector<Overflow> overflows;
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t number = 0; number < shares.size(); ++number) {
        if (shares[number] == 0) continue;
        const Transaction& transaction = workload.transactions[number];
        Overflow overflow;
        overflow.transaction = transaction.name;
        overflow.share = shares[number];
        std::map<std::uint32_t, std::uint64_t> tables;
        holder.take(peak_of(transaction), random, 0);
        for (const LockStatus& row : cluster.lock_status()) {
            if (row.tag.type != LockTagType::relation) continue;
            ++overflow.locks;
            if (row.fastpath || !could_take_fast_path(row)) continue;
            ++overflow.overflows;
            ++tables[roots.at(row.tag.relation_oid())];
        }
        holder.interpreter.finish(Ending::disconnect);

        for (const auto& [table, locks] : tables)
            overflow.tables.push_back({workload.relations[table].name, locks});
        std::ranges::stable_sort(overflow.tables, std::greater{}, &Overflow::Table::locks);
        if (overflow.overflows > 0) overflows.push_back(std::move(overflow));
    }
    std::ranges::stable_sort(overflows, std::greater{}, [](const Overflow& overflow) {
        return overflow.share * static_cast<double>(overflow.overflows);
    });
    return overflows;
}

}
