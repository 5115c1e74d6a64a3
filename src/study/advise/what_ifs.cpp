#include "what_ifs.hpp"

#include "pgcontend/stats/result.hpp"
#include "schema.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace pgcontend::advising {
namespace {

using Relations = std::set<std::uint32_t>;

template <class Kind>
std::set<std::pair<std::uint32_t, std::uint32_t>> choices_of(const Transaction& transaction) {
    std::set<std::pair<std::uint32_t, std::uint32_t>> choices;
    for (const Step& step : transaction.steps)
        if (const auto* choice = relation_in(step); choice && std::holds_alternative<Kind>(step))
            choices.emplace(choice->first, choice->count);
    return choices;
}

template <class Kind>
Relations named_by(const Transaction& transaction) {
    Relations named;
    for (const auto& [first, count] : choices_of<Kind>(transaction))
        for (std::uint32_t relation = first; relation < first + count; ++relation)
            named.insert(relation);
    return named;
}

bool is_planning(const Step& step) {
    const auto* compute = std::get_if<step::Compute>(&step);
    return compute != nullptr && compute->kind == step::Compute::Kind::planning;
}

void erase_steps_on(Transaction& transaction, const Relations& gone) {
    std::erase_if(transaction.steps, [&](const Step& step) {
        const auto* choice = relation_in(step);
        if (!choice) return false;
        for (std::uint32_t i = 0; i < choice->count; ++i)
            if (!gone.contains(choice->first + i)) return false;
        return true;
    });
}

// Planning shrinks with the relations that are left. Execution keeps its time, since the rows that
// it finds are the same.
void remove_relations(Transaction& transaction, const Relations& gone) {
    const std::size_t before = choices_of<step::Lock>(transaction).size();
    erase_steps_on(transaction, gone);
    const std::size_t after = choices_of<step::Lock>(transaction).size();
    if (after == before) return;

    const double kept = quotient(after, before);
    for (Step& step : transaction.steps) {
        if (!is_planning(step)) continue;
        auto& planning = std::get<step::Compute>(step);
        planning.weight *= kept;
        planning.time = from_seconds(to_seconds(planning.time) * kept);
    }
}

template <class Keep>
void thin_partitions(const Schema& schema, Transaction& transaction, Keep keep) {
    // A step that picks one partition by its key is pruned already.
    std::map<std::uint32_t, std::map<std::uint32_t, Relations>> tables;
    for (const auto& [relation, count] : choices_of<step::Lock>(transaction))
        if (const auto partition = schema.partition(relation); partition && count == 1)
            tables[schema.root(relation)][*partition].insert(relation);

    Relations gone;
    for (const auto& [table, partitions] : tables) {
        std::size_t number = 0;
        for (const auto& [partition, relations] : partitions)
            if (!keep(number++)) gone.insert(relations.begin(), relations.end());
    }
    remove_relations(transaction, gone);
}

using PartitionCounts = std::map<std::uint32_t, std::size_t>; // By table.

bool prunes(const Schema& schema, const PartitionCounts& all, const Transaction& transaction) {
    PartitionCounts locked;
    for (const auto& [relation, count] : choices_of<step::Lock>(transaction))
        if (schema.partition(relation) == relation) ++locked[schema.root(relation)];
    return std::ranges::any_of(locked, [&](const auto& table) {
        return table.second == 1 || table.second < all.at(table.first);
    });
}

// A write opens every index, plan or no plan, so only those that a query locks count.
Relations indexes_only_planned(const Workload& workload, const Transaction& transaction) {
    const Relations read = named_by<step::Read>(transaction);
    if (read.empty()) return {};
    Relations indexes;
    for (const Step& step : transaction.steps) {
        const auto* lock = std::get_if<step::Lock>(&step);
        if (lock == nullptr || lock->target.type != LockTagType::relation ||
            lock->mode != LockMode::access_share)
            continue;
        const auto [first, count] = lock->target.relation;
        for (std::uint32_t place = first; place < first + count; ++place)
            if (workload.relations[place].kind == RelationKind::index && !read.contains(place))
                indexes.insert(place);
    }
    return indexes;
}

// A file that has no facts from the server still shows a primary key by its name.
bool is_known_to_be_needed(const Relation& index) {
    return index.unique || index.supports_foreign_key || index.scans > 0U ||
           index.name.ends_with("_pkey");
}

void switch_plans(Workload& workload, PlanKind from, PlanKind to) {
    std::map<std::string, std::uint32_t> twins;
    for (std::uint32_t number = 0; number < workload.transactions.size(); ++number)
        if (workload.transactions[number].plan == to)
            twins[workload.transactions[number].script] = number;
    for (ClientGroup& group : workload.groups) {
        for (WeightedTransaction& entry : group.mix) {
            const Transaction& transaction = workload.transactions[entry.transaction];
            if (transaction.plan == from && twins.contains(transaction.script))
                entry.transaction = twins[transaction.script];
        }
    }
}

void keep_first_partition(const Schema& schema, Transaction& transaction) {
    thin_partitions(schema, transaction, [](std::size_t number) { return number == 0; });
}

}

std::vector<std::uint32_t> unscanned_indexes(const Workload& workload) {
    const Schema schema(workload);
    const std::vector<double> shares = transaction_shares(workload);
    Relations locked;
    Relations read;
    for (std::size_t number = 0; number < shares.size(); ++number) {
        if (shares[number] > 0) locked.merge(named_by<step::Lock>(workload.transactions[number]));
        read.merge(named_by<step::Read>(workload.transactions[number]));
    }
    // Of a table that nothing read, we cannot tell which index another key would have needed.
    Relations tables_read = read;
    Relations needed;
    for (const std::uint32_t relation : read) {
        if (const auto table = schema.parent(relation)) tables_read.insert(*table);
        needed.insert(schema.whole_index(relation));
    }

    std::vector<std::uint32_t> indexes;
    for (const std::uint32_t place : locked) {
        const Relation& index = workload.relations[place];
        const auto table = schema.parent(place);
        const bool never_scanned = workload.relations[schema.whole_index(place)].scans == 0U;
        if (index.kind == RelationKind::index && !needed.contains(schema.whole_index(place)) &&
            table && (never_scanned || tables_read.contains(*table)) &&
            index.oid >= Tenants::first_user_oid &&
            workload.relations[*table].kind == RelationKind::table &&
            !is_known_to_be_needed(index) &&
            !is_known_to_be_needed(workload.relations[schema.whole_index(place)]))
            indexes.push_back(place);
    }
    return indexes;
}

void drop_indexes(Workload& workload, const std::set<std::uint32_t>& wholes) {
    const Schema schema(workload);
    Relations gone;
    for (std::uint32_t place = 0; place < workload.relations.size(); ++place)
        if (wholes.contains(schema.whole_index(place))) gone.insert(place);
    for (Transaction& transaction : workload.transactions)
        remove_relations(transaction, gone);
}

void halve_partitions(Workload& workload) {
    const Schema schema(workload);
    for (Transaction& transaction : workload.transactions)
        thin_partitions(schema, transaction, [](std::size_t number) { return number % 2 == 0; });
}

// Only the planner's pruning saves locks: a generic plan locks every partition before it prunes.
void prune_partitions(Workload& workload) {
    const Schema schema(workload);
    for (Transaction& transaction : workload.transactions)
        if (std::ranges::any_of(transaction.steps, is_planning) &&
            transaction.plan != PlanKind::generic && transaction.plan != PlanKind::replanned)
            keep_first_partition(schema, transaction);
}

void prune_upper_bounds(Workload& workload) {
    const Schema schema(workload);
    for (Transaction& transaction : workload.transactions)
        if (transaction.upper_bound) keep_first_partition(schema, transaction);
}

bool has_both_plans(const Workload& workload) {
    const auto has = [&](PlanKind plan) {
        return std::ranges::count(workload.transactions, plan, &Transaction::plan) > 0;
    };
    return has(PlanKind::custom) && has(PlanKind::generic);
}

void use_generic_plans(Workload& workload) {
    switch_plans(workload, PlanKind::custom, PlanKind::generic);
}

void use_custom_plans(Workload& workload) {
    switch_plans(workload, PlanKind::generic, PlanKind::custom);
    switch_plans(workload, PlanKind::replanned, PlanKind::custom);
}

void skip_planning(Workload& workload) {
    const Schema schema(workload);
    PartitionCounts partitions;
    for (std::uint32_t place = 0; place < workload.relations.size(); ++place)
        if (schema.partition(place) == place) ++partitions[schema.root(place)];

    for (Transaction& transaction : workload.transactions) {
        if (prunes(schema, partitions, transaction)) continue;
        if (std::erase_if(transaction.steps, is_planning) == 0) continue;
        for (Step& step : transaction.steps)
            if (auto* allocate = std::get_if<step::Allocate>(&step);
                allocate != nullptr && allocate->context == step::Allocate::Context::planner)
                allocate->context = step::Allocate::Context::prepare;

        erase_steps_on(transaction, indexes_only_planned(workload, transaction));
    }
}

void remove_conflicts(Workload& workload) {
    for (Transaction& transaction : workload.transactions) {
        for (Step& step : transaction.steps) {
            if (auto* lock = std::get_if<step::Lock>(&step)) lock->mode = LockMode::access_share;
            if (auto* unlock = std::get_if<step::Unlock>(&step))
                unlock->mode = LockMode::access_share;
        }
    }
}

void remove_reads(Workload& workload) {
    for (Transaction& transaction : workload.transactions)
        std::erase_if(transaction.steps, [](const Step& step) {
            return std::holds_alternative<step::Read>(step) ||
                   std::holds_alternative<step::Unpin>(step);
        });
}

}
