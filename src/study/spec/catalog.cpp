#include "catalog.hpp"

#include "bounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace pgcontend::spec {
namespace {

std::string_view name_of(Strategy strategy) {
    return strategy == Strategy::list ? "list" : strategy == Strategy::range ? "range" : "hash";
}

// The lowest key that falls within both bounds, if any does.
std::optional<std::vector<Datum>> first_overlap(const Bound& a, const Bound& b) {
    if (a.strategy == Strategy::list) {
        std::vector<Datum> common;
        std::ranges::set_intersection(a.values, b.values, std::back_inserter(common));
        if (!common.empty()) return common;
    } else if (a.strategy == Strategy::range) {
        if (a.values < b.upper && b.values < a.upper) return std::max(a.values, b.values);
    } else if ((a.remainder - b.remainder) % std::gcd(a.modulus, b.modulus) == 0) {
        return std::vector<Datum>{{Datum::Kind::number, std::max(a.remainder, b.remainder), {}}};
    }
    return std::nullopt;
}

}

const Table* Catalog::find(Oid oid) const {
    const auto at = tables_.by_oid.find(oid);
    return at != tables_.by_oid.end() && at->second.is_visible_to(viewer_) ? &at->second : nullptr;
}

Oid Catalog::find(const std::string& name) const {
    for (const Oid oid : tables_.by_name[name])
        if (find(oid) != nullptr) return oid;
    return 0;
}

Oid Catalog::being_created_by_another(const std::string& name) const {
    for (const Oid oid : tables_.by_name[name])
        if (tables_.by_oid.at(oid).creator.value_or(viewer_) != viewer_) return oid;
    return 0;
}

std::vector<Oid> Catalog::partitions_of(Oid oid) const {
    std::vector<Oid> partitions;
    if (const Table* const table = find(oid))
        for (const Oid partition : table->partitions)
            if (find(partition) != nullptr) partitions.push_back(partition);
    return partitions;
}

std::vector<Oid> Catalog::family_of(Oid oid) const {
    std::vector<Oid> family{oid};
    for (std::size_t next = 0; next < family.size(); ++next)
        std::ranges::copy(partitions_of(family[next]), std::back_inserter(family));
    return family;
}

Oid Catalog::default_partition_of(Oid oid) const {
    for (const Oid partition : partitions_of(oid))
        if (find(partition)->definition->bound.strategy == Strategy::none) return partition;
    return 0;
}

std::vector<Ordering> Catalog::key_of(const Table& table) const {
    const Table* root = &table;
    while (root->parent != 0)
        root = &tables_.by_oid.at(root->parent);
    const std::map<std::string, Ordering>& columns = root->definition->columns;
    std::vector<Ordering> key;
    for (const std::string& name : table.definition->key)
        key.push_back(columns.contains(name) ? columns.at(name) : Ordering::as_written);
    return key;
}

void Catalog::check_bound(const Table& partition) const {
    const Table& parent = *find(partition.parent);
    const Strategy strategy = parent.definition->partition_by;
    const std::vector<Ordering> key = key_of(parent);
    const Bound bound = typed(partition.definition->bound, key);
    if (strategy == Strategy::none)
        throw SqlError{fmt::format("\"{}\" is not partitioned", parent.name())};

    if (bound.strategy == Strategy::none) {
        if (strategy == Strategy::hash)
            throw SqlError{"a hash-partitioned table may not have a default partition"};
        if (const Oid first = default_partition_of(parent.oid); first != partition.oid)
            throw SqlError{
                fmt::format("partition \"{}\" conflicts with existing default partition \"{}\"",
                            partition.name(), find(first)->name())};
        return;
    }
    if (bound.strategy != strategy)
        throw SqlError{
            fmt::format("invalid bound specification for a {} partition", name_of(strategy))};
    if (strategy == Strategy::range && bound.values >= bound.upper)
        throw SqlError{
            fmt::format("empty range bound specified for partition \"{}\"", partition.name())};

    std::map<std::vector<Datum>, std::string_view> overlaps;
    for (const Oid oid : partitions_of(parent.oid)) {
        const CreateTable& other = *find(oid)->definition;
        if (oid == partition.oid || other.bound.strategy == Strategy::none) continue;
        if (bound.modulus % other.bound.modulus != 0 && other.bound.modulus % bound.modulus != 0)
            throw SqlError{
                "every hash partition modulus must be a factor of the next larger modulus"};
        if (const auto first = first_overlap(bound, typed(other.bound, key)))
            overlaps.emplace(*first, other.name);
    }
    if (!overlaps.empty())
        throw SqlError{fmt::format(R"(partition "{}" would overlap partition "{}")",
                                   partition.name(), overlaps.begin()->second)};
}

const Table& Catalog::create(const CreateTable& definition, Oid parent) {
    const Oid oid = tables_.next_oid++;
    tables_.by_name[definition.name].insert(oid);
    if (parent != 0) tables_.by_oid.at(parent).partitions.insert(oid);
    changes_.push_back({oid, false});
    return tables_.by_oid[oid] = {oid, parent, &definition, viewer_, {}, {}};
}

void Catalog::drop(Oid oid) {
    tables_.by_oid.at(oid).dropper = viewer_;
    changes_.push_back({oid, true});
}

void Catalog::undo_to(std::size_t mark) {
    for (; changes_.size() > mark; changes_.pop_back()) {
        if (changes_.back().is_drop)
            tables_.by_oid.at(changes_.back().oid).dropper.reset();
        else
            erase(changes_.back().oid);
    }
}

void Catalog::commit() {
    for (const Change& change : changes_) {
        if (change.is_drop)
            erase(change.oid);
        else
            tables_.by_oid.at(change.oid).creator.reset();
    }
    changes_.clear();
}

void Catalog::erase(Oid oid) {
    const Table& table = tables_.by_oid.at(oid);
    tables_.by_name[table.name()].erase(oid);
    if (const auto parent = tables_.by_oid.find(table.parent); parent != tables_.by_oid.end())
        parent->second.partitions.erase(oid);
    tables_.by_oid.erase(oid);
}

}
