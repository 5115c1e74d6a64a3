#include "catalog.hpp"

#include <limits>

namespace pgcontend::builtin {

Table Table::any_partition() const {
    Table any = partitions.front();
    any.relation.count = static_cast<std::uint32_t>(partitions.size());
    for (auto& index : any.indexes)
        index.relation.count = any.relation.count;
    return any;
}

void Table::mark_unusable(std::size_t index) {
    indexes[index].usable = false;
    for (auto& partition : partitions)
        partition.mark_unusable(index);
}

Catalog::Catalog(const Settings& settings) : settings_(settings), next_oid_(settings.first_oid) {}

Table Catalog::create_table(const std::string& name, const TableShape& shape) {
    return add_table({.name = name}, shape);
}

Table Catalog::create_serial_table(const std::string& name, std::uint64_t rows,
                                   std::uint32_t row_bytes) {
    take_oids(1); // The sequence.
    auto table = create_table(name, {rows, row_bytes, 1});
    take_oids(1); // The column's default.
    add_primary_key(table);
    return table;
}

Table Catalog::create_partitioned_table(const std::string& name, std::uint32_t not_null_columns) {
    return add_table({.name = name, .kind = RelationKind::partitioned_table},
                     {.not_null_columns = not_null_columns});
}

void Catalog::create_partition(Table& parent, const std::string& name, const TableShape& shape) {
    parent.partitions.push_back(add_table({.name = name, .parent = relation(parent).oid}, shape));
}

void Catalog::add_primary_key(Table& table) {
    add_index(table, "_pkey", BTree::Keys::distinct, true);
}

void Catalog::create_index(Table& table, const std::string& column, BTree::Keys keys) {
    add_index(table, "_" + column + "_idx", keys, false);
}

Table Catalog::add_table(Relation relation, const TableShape& shape) {
    const auto pages = heap_pages(shape.rows, shape.row_bytes);
    if (pages >= std::numeric_limits<std::uint32_t>::max())
        settings_.refuse("scale", relation.name + " would pass PostgreSQL's 32 TB; use less");
    relation.pages = static_cast<std::uint32_t>(pages);

    Table table;
    table.rows = shape.rows;
    table.pages = relation.pages;
    table.relation = add(std::move(relation));
    take_oids(2); // The array type and the row type.
    if (settings_.release >= 18) take_oids(shape.not_null_columns); // Rows of pg_constraint.
    return table;
}

void Catalog::add_index(Table& table, const std::string& suffix, BTree::Keys keys,
                        bool is_constraint) {
    const BTree tree(table.rows, keys);
    const auto& owner = relation(table);
    const bool partitioned = owner.kind == RelationKind::partitioned_table;
    const auto index =
        add({.name = owner.name + suffix,
             .kind = partitioned ? RelationKind::partitioned_index : RelationKind::index,
             .parent = owner.oid,
             .pages = partitioned ? 0 : tree.pages()});
    table.indexes.push_back({index, tree});
    if (is_constraint) take_oids(1);

    for (auto& partition : table.partitions)
        add_index(partition, suffix, keys, is_constraint);
}

RelationChoice Catalog::add(Relation relation) {
    relation.oid = take_oids(1);
    relations_.push_back(std::move(relation));
    return {static_cast<std::uint32_t>(relations_.size() - 1)};
}

Oid Catalog::take_oids(std::uint32_t count) {
    const auto first = static_cast<Oid>(next_oid_);
    next_oid_ += count;
    if (next_oid_ - 1 > std::numeric_limits<Oid>::max())
        settings_.refuse("first_oid", "the schema would need OIDs above 4294967295; start lower");
    return first;
}

}
