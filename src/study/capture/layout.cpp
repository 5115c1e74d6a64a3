#include "layout.hpp"

#include "../capture_marks.hpp"
#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <algorithm>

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

// A primary key must still show, or advice would be to drop it.
std::string anonymous_name(const CatalogEntry& entry, Oid oid) {
    if (!entry.is_index()) return fmt::format("table_{}", oid);
    const bool is_key = entry.name.ends_with(capture_marks::primary_key);
    return fmt::format("index_{}{}", oid, is_key ? capture_marks::primary_key : "");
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
        for (const Oid above : own.path)
            used[place(above).position] = true;
        if (const Oid whole = entry(oid).part_of) used[place(whole).position] = true;
    }

    Namer namer;
    std::vector<std::uint32_t> renumbered(order_.size());
    for (std::size_t position = 0; position < order_.size(); ++position) {
        if (!used[position]) continue;
        const Oid oid = order_[position];
        const CatalogEntry& own = entry(oid);
        std::string name =
            own.schema.empty() || own.schema == "public" ? own.name : own.schema + '.' + own.name;
        if (anonymise) name = anonymous_name(own, oid);
        renumbered[position] = static_cast<std::uint32_t>(workload.relations.size());
        workload.relations.push_back({namer.unique(std::move(name)),
                                      oid,
                                      kind_of(own.relkind),
                                      parent_of(oid),
                                      std::max(own.pages, read[position] ? 1U : 0U),
                                      own.shared,
                                      own.part_of,
                                      {},
                                      {},
                                      own.unique});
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
