#include "pgcontend/catalog/catalog.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend {
namespace {

constexpr unsigned max_ancestors = 32;

std::size_t hash_of(std::string_view name) {
    return std::hash<std::string_view>{}(name);
}

}

bool Relation::has_file() const {
    using enum RelationKind;
    return kind == table || kind == index || kind == toast || kind == sequence ||
           kind == materialized_view;
}

Relation server_relation(Oid oid, std::string nspname, std::string relname) {
    const bool is_plain = nspname.empty() || nspname == "public";
    return {.name = relname.empty() ? fmt::format("relation_{}", oid)
                    : is_plain      ? relname
                                    : nspname + '.' + relname,
            .oid = oid,
            .nspname = std::move(nspname),
            .relname = std::move(relname)};
}

bool is_safe_definition(std::string_view definition) {
    return definition.find_first_of(";\\") == std::string_view::npos &&
           printable(definition) == definition;
}

std::uint32_t Catalog::add(Relation relation) {
    const auto place = static_cast<std::uint32_t>(size());
    if (!places_.emplace(relation.oid, place).second)
        throw std::logic_error(fmt::format("OID {} is in the catalog already", relation.oid));
    link(relations_.emplace_back(std::move(relation)));
    return place;
}

void Catalog::remove(Oid oid) {
    const std::uint32_t place = place_of(oid);
    unlink(relations_[place]);
    std::swap(relations_[place], relations_.back());
    places_[relations_[place].oid] = place;
    places_.erase(oid);
    relations_.pop_back();
}

void Catalog::link(const Relation& relation) {
    if (relation.parent != 0) by_parent_.emplace(relation.parent, relation.oid);
    by_name_hash_.emplace(hash_of(relation.name), relation.oid);
}

void Catalog::unlink(const Relation& relation) {
    by_parent_.erase({relation.parent, relation.oid});
    const auto [first, last] = by_name_hash_.equal_range(hash_of(relation.name));
    by_name_hash_.erase(
        std::find_if(first, last, [&](const auto& entry) { return entry.second == relation.oid; }));
}

const Relation* Catalog::find(Oid oid) const {
    const auto place = places_.find(oid);
    return place == places_.end() ? nullptr : &relations_[place->second];
}

std::vector<Oid> Catalog::named(std::string_view name) const {
    std::vector<Oid> oids;
    for (auto [at, end] = by_name_hash_.equal_range(hash_of(name)); at != end; ++at)
        if (relation(at->second).name == name) oids.push_back(at->second);
    std::ranges::sort(oids);
    return oids;
}

template <class Test>
std::vector<Oid> Catalog::children_of(Oid parent, Test test) const {
    std::vector<Oid> oids;
    for (auto at = by_parent_.lower_bound({parent, 0});
         at != by_parent_.end() && at->first == parent; ++at)
        if (test(relation(at->second))) oids.push_back(at->second);
    return oids;
}

std::vector<Oid> Catalog::partitions_of(Oid table) const {
    return children_of(table, [](const Relation& child) {
        return child.is_table() || child.kind == RelationKind::foreign_table;
    });
}

std::vector<Oid> Catalog::indexes_of(Oid table) const {
    return children_of(table, [](const Relation& child) { return child.is_index(); });
}

std::vector<Oid> Catalog::with_partitions(Oid table) const {
    std::vector<Oid> tables{table};
    for (std::size_t next = 0; next < tables.size(); ++next)
        std::ranges::copy(partitions_of(tables[next]), std::back_inserter(tables));
    return tables;
}

const Relation& Catalog::table_of(const Relation& relation) const {
    const Relation* const table = relation.is_index() ? find(relation.parent) : nullptr;
    return table != nullptr ? *table : this->relation(relation.oid);
}

const Relation& Catalog::root_of(const Relation& relation) const {
    const Relation* root = &relation;
    while (const Relation* const parent = find(root->parent))
        root = parent;
    return *root;
}

const Relation& Catalog::whole_index(const Relation& index) const {
    return relation(index.part_of == 0 ? index.oid : index.part_of);
}

bool Catalog::is_leaf_partition(const Relation& relation) const {
    return (relation.kind == RelationKind::table || relation.kind == RelationKind::foreign_table) &&
           find(relation.parent) != nullptr;
}

void Catalog::check_ancestry(const Relation& relation) const {
    unsigned ancestors = 0;
    for (auto* above = find(relation.parent); above != nullptr; above = find(above->parent))
        if (++ancestors > max_ancestors)
            throw InputError(fmt::format("the parents of {} form a circle, or are over {} deep; "
                                         "remove one",
                                         in_quotes(relation.name), max_ancestors));
}

}
