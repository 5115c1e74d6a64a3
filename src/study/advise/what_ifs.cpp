#include "what_ifs.hpp"

#include "pgcontend/stats/result.hpp"

#include "pgcontend/workload/mix.hpp"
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
void thin_partitions(const Catalog& catalog, Transaction& transaction, Keep keep) {
    // A step that picks one partition by its key is pruned already.
    std::map<Oid, std::map<std::uint32_t, Relations>> tables; // By root, and partition's place.
    for (const auto& [place, count] : choices_of<step::Lock>(transaction))
        if (const Relation& table = catalog.table_of(catalog[place]);
            catalog.is_leaf_partition(table) && count == 1)
            tables[catalog.root_of(table).oid][catalog.place_of(table.oid)].insert(place);

    Relations gone;
    for (const auto& [table, partitions] : tables) {
        std::size_t number = 0;
        for (const auto& [partition, relations] : partitions)
            if (!keep(number++)) gone.insert(relations.begin(), relations.end());
    }
    remove_relations(transaction, gone);
}

using PartitionCounts = std::map<Oid, std::size_t>; // By table.

bool prunes(const Catalog& catalog, const PartitionCounts& all, const Transaction& transaction) {
    PartitionCounts locked;
    for (const auto& [place, count] : choices_of<step::Lock>(transaction))
        if (catalog.is_leaf_partition(catalog[place]))
            ++locked[catalog.root_of(catalog[place]).oid];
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

void keep_first_partition(const Catalog& catalog, Transaction& transaction) {
    thin_partitions(catalog, transaction, [](std::size_t number) { return number == 0; });
}

}

std::vector<std::uint32_t> unscanned_indexes(const Workload& workload) {
    const Catalog& catalog = workload.relations;
    const std::vector<double> shares = transaction_shares(workload);
    Relations locked;
    Relations read;
    for (std::size_t number = 0; number < shares.size(); ++number) {
        if (shares[number] > 0) locked.merge(named_by<step::Lock>(workload.transactions[number]));
        read.merge(named_by<step::Read>(workload.transactions[number]));
    }
    // Of a table that nothing read, we cannot tell which index another key would have needed.
    std::set<Oid> tables_read;
    std::set<Oid> needed;
    for (const std::uint32_t place : read) {
        tables_read.insert({catalog[place].oid, catalog[place].parent});
        needed.insert(catalog.whole_index(catalog[place]).oid);
    }

    std::vector<std::uint32_t> indexes;
    for (const std::uint32_t place : locked) {
        const Relation& index = catalog[place];
        const Relation& whole = catalog.whole_index(index);
        const Relation& table = catalog.table_of(index);
        if (index.kind == RelationKind::index && index.oid >= first_user_oid &&
            (table.kind == RelationKind::table || table.kind == RelationKind::materialized_view) &&
            (whole.scans == 0U || tables_read.contains(table.oid)) && !needed.contains(whole.oid) &&
            !is_known_to_be_needed(index) && !is_known_to_be_needed(whole))
            indexes.push_back(place);
    }
    return indexes;
}

void drop_indexes(Workload& workload, const std::set<Oid>& wholes) {
    const Catalog& catalog = workload.relations;
    Relations gone;
    for (std::uint32_t place = 0; place < catalog.size(); ++place)
        if (wholes.contains(catalog.whole_index(catalog[place]).oid)) gone.insert(place);
    for (Transaction& transaction : workload.transactions)
        remove_relations(transaction, gone);
}

void halve_partitions(Workload& workload) {
    for (Transaction& transaction : workload.transactions)
        thin_partitions(workload.relations, transaction,
                        [](std::size_t number) { return number % 2 == 0; });
}

// Only the planner's pruning saves locks: a generic plan locks every partition before it prunes.
void prune_partitions(Workload& workload) {
    for (Transaction& transaction : workload.transactions)
        if (std::ranges::any_of(transaction.steps, is_planning) &&
            transaction.plan != PlanKind::generic && transaction.plan != PlanKind::replanned)
            keep_first_partition(workload.relations, transaction);
}

void prune_upper_bounds(Workload& workload) {
    for (Transaction& transaction : workload.transactions)
        if (transaction.upper_bound) keep_first_partition(workload.relations, transaction);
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

bool has_prepared_twins(const Workload& workload) {
    return std::ranges::count(workload.transactions, PlanKind::prepared, &Transaction::plan) > 0;
}

void use_prepared_twins(Workload& workload) {
    switch_plans(workload, PlanKind::unprepared, PlanKind::prepared);
}

void skip_planning(Workload& workload) {
    const Catalog& catalog = workload.relations;
    PartitionCounts partitions;
    for (const Relation& relation : catalog)
        if (catalog.is_leaf_partition(relation)) ++partitions[catalog.root_of(relation).oid];

    for (Transaction& transaction : workload.transactions) {
        if (prunes(catalog, partitions, transaction)) continue;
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
