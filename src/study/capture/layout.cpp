#include "layout.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pgcontend::capture {
namespace {

constexpr std::size_t max_name_bytes = 200;

std::string anonymous_label_of(const Relation& relation) {
    if (!relation.is_index()) return fmt::format("table_{}", relation.oid);
    return fmt::format("index_{}{}", relation.oid, relation.name.ends_with("_pkey") ? "_pkey" : "");
}

}

Layout::Layout(const Catalog& catalog) : catalog_(catalog) {
    for (const Relation& relation : catalog)
        order_.push_back(relation.oid);
    std::ranges::sort(order_);
    for (const Oid oid : order_) {
        catalog.check_ancestry(entry(oid));
        Place& place = places_[oid];
        place.table = catalog.table_of(entry(oid)).oid;
        if (place.table != oid) {
            places_[place.table].indexes.push_back(oid);
            place.ordinal = places_[place.table].indexes.size();
        }
        for (Oid above = place.table; above != 0; above = parent_of(above))
            place.path.insert(place.path.begin(), above);
    }

    const auto family_of = [&](Oid oid) {
        const Place& own = place(oid);
        return std::tuple(own.path.front(), own.path.size(), entry(own.table).kind,
                          place(own.table).indexes.size(), own.ordinal);
    };
    std::ranges::sort(order_, [&](Oid a, Oid b) {
        const auto order = family_of(a) <=> family_of(b);
        return order != 0 ? order < 0 : place(a).path < place(b).path;
    });
    for (std::uint32_t first = 0, end = 0; first < order_.size(); first = end) {
        while (end < order_.size() && family_of(order_[end]) == family_of(order_[first]))
            ++end;
        for (std::uint32_t position = first; position < end; ++position) {
            places_[order_[position]].position = position;
            places_[order_[position]].family = {first, end - first};
        }
    }
}

// An imported pg_locks may name a parent that nobody has locked.
Oid Layout::parent_of(Oid oid) const {
    return catalog_.find(entry(oid).parent) != nullptr ? entry(oid).parent : 0;
}

// An empty relation counts as one page, so that a scan of it can be told from none.
std::uint32_t Layout::fewest_pages(RelationChoice choice) const {
    std::uint32_t fewest = UINT32_MAX;
    for (std::uint32_t member = 0; member < choice.count; ++member)
        fewest = std::min(fewest, entry(order_[choice.first + member]).pages);
    return std::max(fewest, 1U);
}

void Layout::use_with_parents(Oid oid, std::vector<bool>& used) const {
    used[place(oid).position] = true;
    for (const Oid above : place(oid).path)
        used[place(above).position] = true;
}

std::map<Oid, std::vector<Oid>> Layout::spare_indexes(const std::vector<bool>& used) const {
    std::map<Oid, std::vector<Oid>> trees;
    for (const Relation& own : catalog_) {
        const Oid root = catalog_.whole_index(own).oid;
        const std::string& definition = entry(root).definition;
        if (root >= first_user_oid && used[place(root).position] && !definition.empty() &&
            is_safe_definition(definition))
            trees[root].push_back(own.oid);
    }
    std::erase_if(trees, [&](const auto& tree) {
        return !std::ranges::all_of(tree.second, [&](Oid index) {
            return parent_of(index) != 0 && entry(index).has_server_name() &&
                   entry(parent_of(index)).has_server_name();
        });
    });
    return trees;
}

void Layout::declare_relations(Workload& workload, bool anonymise) const {
    std::vector<RelationChoice*> choices;
    std::vector<bool> used(order_.size()), read(order_.size());
    for (Transaction& transaction : workload.transactions)
        for (Step& step : transaction.steps) {
            RelationChoice* const choice = relation_in(step);
            if (choice == nullptr) continue;
            choices.push_back(choice);
            std::fill_n(used.begin() + choice->first, choice->count, true);
            if (std::holds_alternative<step::Read>(step))
                std::fill_n(read.begin() + choice->first, choice->count, true);
        }
    for (const auto& [oid, own] : places_) {
        if (!used[own.position]) continue;
        use_with_parents(oid, used);
        if (const Oid whole = entry(oid).part_of) use_with_parents(whole, used);
    }
    const auto spare = anonymise ? std::map<Oid, std::vector<Oid>>{} : spare_indexes(used);
    std::set<Oid> in_ddl;
    for (const auto& [root, tree] : spare)
        for (const Oid index : tree) {
            use_with_parents(index, used);
            in_ddl.insert({index, parent_of(index)});
        }

    Namer namer;
    std::vector<std::uint32_t> renumbered(order_.size());
    for (std::size_t position = 0; position < order_.size(); ++position) {
        if (!used[position]) continue;
        const Oid oid = order_[position];
        Relation relation = entry(oid);
        relation.name = namer.unique(anonymise ? anonymous_label_of(relation) : relation.name);
        relation.parent = parent_of(oid);
        relation.pages = std::max(relation.pages, read[position] ? 1U : 0U);
        relation.partition_key.clear();
        if (!in_ddl.contains(oid)) relation.nspname = relation.relname = "";
        if (!spare.contains(oid)) relation.definition.clear();
        renumbered[position] = workload.relations.add(std::move(relation));
    }
    for (RelationChoice* choice : choices)
        choice->first = renumbered[choice->first];
}

std::string Namer::unique(std::string name) {
    if (name.size() > max_name_bytes) name.resize(max_name_bytes);
    std::string candidate = name;
    while (uses_.contains(candidate))
        candidate = fmt::format("{}_{}", name, ++uses_[name]);
    uses_[candidate] = 1;
    return candidate;
}

}
