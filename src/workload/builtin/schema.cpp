#include "schema.hpp"

#include <limits>

namespace pgcontend::builtin {

Table Schema::create_table(const std::string& name, const TableShape& shape) {
    return add_table({.name = name}, shape);
}

Table Schema::create_serial_table(const std::string& name, std::uint64_t rows,
                                  std::uint32_t row_bytes) {
    take_oids(1); // The sequence.
    auto table = create_table(name, {rows, row_bytes, 1});
    take_oids(1); // The column's default.
    add_primary_key(table);
    return table;
}

Table Schema::create_partitioned_table(const std::string& name, std::uint32_t not_null_columns) {
    return add_table({.name = name, .kind = RelationKind::partitioned_table},
                     {.not_null_columns = not_null_columns});
}

void Schema::create_partition(Table parent, const std::string& name, const TableShape& shape) {
    add_table({.name = name, .parent = catalog_[parent.first].oid}, shape);
}

void Schema::add_primary_key(Table table) {
    add_index(table, "_pkey", BTree::Keys::distinct, true);
}

Index Schema::create_index(Table table, const std::string& column, BTree::Keys keys) {
    return add_index(table, "_" + column + "_idx", keys, false);
}

std::vector<Table> Schema::leaves(Table table) const {
    std::vector<Table> leaves;
    for (const Oid partition : catalog_.partitions_of(catalog_[table.first].oid))
        leaves.push_back(choice_of(partition));
    return leaves.empty() ? std::vector{table} : leaves;
}

std::vector<Index> Schema::indexes(Table table) const {
    std::vector<Index> indexes;
    for (const Oid index : catalog_.indexes_of(catalog_[table.first].oid))
        indexes.push_back({catalog_.place_of(index), table.count});
    return indexes;
}

Table Schema::add_table(Relation relation, const TableShape& shape) {
    const auto pages = heap_pages(shape.rows, shape.row_bytes);
    if (pages >= std::numeric_limits<std::uint32_t>::max())
        settings_.refuse("scale", relation.name + " would pass PostgreSQL's 32 TB; use less");
    relation.pages = static_cast<std::uint32_t>(pages);

    relation.rows = shape.rows;
    const Table table = add(std::move(relation), {shape.rows, BTree()});
    take_oids(2); // The array type and the row type.
    if (settings_.release >= 18) take_oids(shape.not_null_columns); // Rows of pg_constraint.
    return table;
}

Index Schema::add_index(Table table, const std::string& suffix, BTree::Keys keys,
                        bool is_constraint) {
    const BTree tree(contents_[table.first].rows, keys);
    const Relation owner = catalog_[table.first];
    const bool partitioned = owner.kind == RelationKind::partitioned_table;
    const Index index =
        add({.name = owner.name + suffix,
             .kind = partitioned ? RelationKind::partitioned_index : RelationKind::index,
             .parent = owner.oid,
             .pages = partitioned ? 0 : tree.pages()},
            {0, tree});
    if (is_constraint) take_oids(1);

    if (partitioned)
        for (const Oid partition : catalog_.partitions_of(owner.oid))
            add_index(choice_of(partition), suffix, keys, is_constraint);
    return index;
}

RelationChoice Schema::add(Relation relation, Contents contents) {
    relation.oid = take_oids(1);
    contents_.push_back(contents);
    return {catalog_.add(std::move(relation))};
}

Oid Schema::take_oids(std::uint32_t count) {
    const auto first = static_cast<Oid>(next_oid_);
    next_oid_ += count;
    if (next_oid_ - 1 > std::numeric_limits<Oid>::max())
        settings_.refuse("first_oid", "the schema would need OIDs above 4294967295; start lower");
    return first;
}

}
