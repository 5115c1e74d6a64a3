// Sessions take a transaction's locks on the real lock manager, and stop where it holds the most.

#include "../lone_backend.hpp"
#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/study/advise.hpp"
#include "pgcontend/workload/mix.hpp"

#include <bit>
#include <deque>
#include <map>

namespace pgcontend {
namespace {

constexpr std::uint32_t largest_cure = 1 << 20;
constexpr std::size_t most_draws = 31;
constexpr std::size_t steps_to_draw = 100'000; // Many keys even each other out.
constexpr double cure_margin = 0.85;           // The real table may run out this much sooner.

struct Peak {
    std::vector<Step> steps; // None of them waits.
    std::size_t locks = 0;
};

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

std::size_t most_steps_in(const Workload& workload) {
    std::size_t most = 0;
    for (const Transaction& transaction : workload.transactions)
        most = std::max(most, transaction.steps.size());
    return most;
}

// A session with a lock table to itself, and room there for any transaction.
struct LoneHolder {
    LoneHolder(const Settings& settings, const Workload& workload)
        : cluster(for_lone_backend(settings, most_steps_in(workload)), {}),
          holder(cluster, workload, 0), random(settings.seed) {}

    // Of equal peaks the last, since other keys may not repeat where these did.
    Peak peak_of(const Transaction& transaction) {
        Peak peak;
        std::size_t length = 0;
        bool goes_on = holder.interpreter.start(random.fraction(), random, 0);
        for (const Step& step : transaction.steps) {
            if (!goes_on || !decides_locks(step)) continue;
            auto* const lock = std::get_if<step::Lock>(&peak.steps.emplace_back(step));
            goes_on = holder.interpreter.advance(step);
            if (lock == nullptr) continue;
            lock->nowait = true;
            if (holder.session.locks.held() < peak.locks) continue;
            peak.locks = holder.session.locks.held();
            length = peak.steps.size();
        }
        holder.interpreter.finish(Ending::disconnect);
        peak.steps.resize(length);
        return peak;
    }

    AnonymousCluster cluster;
    Holder holder;
    Random random;
};

std::size_t draws_for(const Transaction& transaction) {
    const bool chooses = std::ranges::any_of(transaction.steps, [](const Step& step) {
        const auto* lock = std::get_if<step::Lock>(&step);
        return lock != nullptr && lock->target.relation.count > 1;
    });
    return chooses
               ? std::clamp<std::size_t>(steps_to_draw / transaction.steps.size(), 1, most_draws)
               : 1;
}

struct Refusal {
    std::uint32_t session; // From 1.
    bool out_of_memory;
};

// The lock table's two halves share its spare memory, and keep what they have taken until a
// restart. So one session that fills it with locks of its own leaves far less room for shared ones.
void overflow_once(Cluster& cluster) {
    Session session(cluster, 0);
    session.locks.begin_transaction();
    for (std::uint64_t key = 0;
         session.locks.acquire({LockTag::advisory(key)}) == LockResult::granted; ++key) {
    }
    session.locks.release_all(Ending::disconnect);
}

enum class History : std::uint8_t { fresh, overflowed };

std::optional<Refusal> fill(const Settings& settings, const Workload& workload, const Peak& peak,
                            std::uint32_t sessions, History history) {
    // Half of the nominal size is set aside at start-up, and no history takes that away.
    const std::uint64_t nominal =
        std::uint64_t{settings.max_locks_per_transaction} * settings.max_backends();
    if (std::uint64_t{sessions} * peak.locks < nominal / 2 && history == History::overflowed)
        return std::nullopt;
    AnonymousCluster cluster(for_locks_alone(settings),
                             {.clients = sessions, .backends = sessions});
    if (history == History::overflowed && settings.lock_table == LockTableKind::budgeted)
        overflow_once(cluster);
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
    limit.leaks = std::ranges::any_of(leaks_in(workload), &Leak::piles_up);
    Peak largest;
    LoneHolder lone(settings, workload);
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t number = 0; number < shares.size(); ++number) {
        if (shares[number] == 0) continue;
        Peak peak = lone.peak_of(workload.transactions[number]);
        if (peak.locks <= largest.locks) continue;
        largest = std::move(peak);
        limit.transaction = workload.transactions[number].name;
    }

    const auto fill_all = [&](History history) {
        return fill(settings, workload, largest, settings.max_connections, history);
    };
    const auto refusal = fill_all(History::fresh);
    if (refusal && refusal->out_of_memory) limit.runs_out_at = refusal->session;
    const auto again = fill_all(History::overflowed);
    if (again && again->out_of_memory) limit.runs_out_again_at = again->session;
    limit.conflicts = refusal && !refusal->out_of_memory;
    if (!limit.runs_out_again_at) return limit;

    limit.cure_clients = *limit.runs_out_again_at <= backends ? backends : settings.max_connections;
    for (std::uint32_t value = std::bit_ceil(settings.max_locks_per_transaction + 1);
         value <= largest_cure && !limit.cure; value *= 2) {
        Settings raised = with(given, "max_locks_per_transaction", std::to_string(value));
        raised.max_connections = settings.max_connections;
        raised.max_locks_per_transaction = static_cast<std::uint32_t>(value * cure_margin);
        const auto still = fill(raised, workload, largest, limit.cure_clients, History::overflowed);
        if (!still || !still->out_of_memory) limit.cure = value;
    }
    return limit;
}

std::vector<Overflow> find_overflows(const Settings& settings, const Workload& workload) {
    LoneHolder lone(settings, workload);
    const Catalog& catalog = workload.relations;

    const auto draw = [&](const Transaction& transaction) {
        Overflow overflow;
        std::map<std::uint32_t, std::uint64_t> tables;
        lone.holder.take(lone.peak_of(transaction), lone.random, 0);
        for (const LockStatus& row : lone.cluster.lock_status()) {
            if (row.tag.type != LockTagType::relation) continue;
            ++overflow.locks;
            if (row.fastpath || !could_take_fast_path(row)) continue;
            ++overflow.overflows;
            ++tables[catalog.place_of(
                catalog.root_of(catalog.relation(row.tag.relation_oid())).oid)];
        }
        lone.holder.interpreter.finish(Ending::disconnect);

        for (const auto& [table, locks] : tables)
            overflow.tables.push_back({catalog[table].name, locks});
        std::ranges::stable_sort(overflow.tables, std::greater{}, &Overflow::Table::locks);
        return overflow;
    };

    std::vector<Overflow> overflows;
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t number = 0; number < shares.size(); ++number) {
        if (shares[number] == 0) continue;
        const Transaction& transaction = workload.transactions[number];
        std::vector<Overflow> draws(draws_for(transaction));
        std::ranges::generate(draws, [&] { return draw(transaction); });
        std::ranges::stable_sort(draws, {}, &Overflow::overflows);
        Overflow& median = draws[draws.size() / 2];
        median.transaction = transaction.name;
        median.share = shares[number];
        if (median.overflows > 0) overflows.push_back(std::move(median));
    }
    std::ranges::stable_sort(overflows, std::greater{}, [](const Overflow& overflow) {
        return overflow.share * static_cast<double>(overflow.overflows);
    });
    return overflows;
}

}
