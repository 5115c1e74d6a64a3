#include "layout.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pgcontend::capture {
namespace {

constexpr std::size_t max_partition_depth = 30;
constexpr std::size_t max_name_bytes = 200;

RelationKind kind_of(char relkind) {
    switch (relkind) {
    case 'i':
        return RelationKind::index;
    case 'I':
        return RelationKind::partitioned_index;
    case 'p':
        return RelationKind::partitioned_table;
    case 't':
        return RelationKind::toast;
    default: // Views and sequences too.
        return RelationKind::table;
    }
}

std::string label_of(const CatalogEntry& entry) {
    return entry.schema.empty() || entry.schema == "public" ? entry.name
                                                            : entry.schema + '.' + entry.name;
}

std::string anonymous_label_of(const CatalogEntry& entry, Oid oid) {
    if (!entry.is_index()) return fmt::format("table_{}", oid);
    return fmt::format("index_{}{}", oid, entry.name.ends_with("_pkey") ? "_pkey" : "");
}

bool can_be_named(const CatalogEntry& entry) {
    return entry.is_named && !entry.schema.empty();
}

}

Layout::Layout(const Catalog& catalog) : catalog_(catalog) {
    for (const auto& [oid, entry] : catalog) {
        Place& place = places_[oid];
        place.table = entry.is_index() && parent_of(oid) != 0 ? entry.parent : oid;
        if (place.table != oid) {
            places_[place.table].indexes.push_back(oid);
            place.ordinal = places_[place.table].indexes.size();
        }
        for (Oid above = place.table; above != 0; above = parent_of(above)) {
            if (place.path.size() == max_partition_depth)
                throw InputError(fmt::format("relation {} has over {} levels of parents; is it its "
                                             "own ancestor?",
                                             oid, max_partition_depth));
            place.path.insert(place.path.begin(), above);
        }
        order_.push_back(oid);
    }

    const auto family_of = [&](Oid oid) {
        const Place& own = place(oid);
        return std::tuple(own.path.front(), own.path.size(), entry(own.table).relkind,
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
    return catalog_.contains(entry(oid).parent) ? entry(oid).parent : 0;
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
    for (const auto& [oid, own] : catalog_) {
        const Oid root = own.part_of != 0 ? own.part_of : oid;
        const std::string& definition = entry(root).definition;
        if (root >= first_user_oid && used[place(root).position] && !definition.empty() &&
            is_safe_definition(definition))
            trees[root].push_back(oid);
    }
    std::erase_if(trees, [&](const auto& tree) {
        return !std::ranges::all_of(tree.second, [&](Oid index) {
            return parent_of(index) != 0 && can_be_named(entry(index)) &&
                   can_be_named(entry(parent_of(index)));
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
        const CatalogEntry& own = entry(oid);
        renumbered[position] = static_cast<std::uint32_t>(workload.relations.size());
        workload.relations.add(
            {.name = namer.unique(anonymise ? anonymous_label_of(own, oid) : label_of(own)),
             .oid = oid,
             .kind = kind_of(own.relkind),
             .parent = parent_of(oid),
             .pages = std::max(own.pages, read[position] ? 1U : 0U),
             .shared = own.shared,
             .part_of = own.part_of,
             .nspname = in_ddl.contains(oid) ? own.schema : "",
             .relname = in_ddl.contains(oid) ? own.name : "",
             .unique = own.unique,
             .supports_foreign_key = own.supports_foreign_key,
             .scans = own.scans,
             .definition = spare.contains(oid) ? own.definition : ""});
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
