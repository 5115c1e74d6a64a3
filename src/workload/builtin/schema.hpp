// Runs a schema's DDL on paper: every object takes the OID that PostgreSQL would give it. The
// spacing matters, because an OID picks a lock partition and, from 18 on, a fast-path group.
#pragma once

#include "pgcontend/workload/workload.hpp"
#include "storage.hpp"

namespace pgcontend::builtin {

// One relation, or whichever of several equal neighbours a key picks.
using Table = RelationChoice;
using Index = RelationChoice;

struct TableShape {
    std::uint64_t rows = 0;
    std::uint32_t row_bytes = 4;
    std::uint32_t not_null_columns = 0;
};

class Schema {
public:
    Schema(const Settings& settings, Catalog& catalog)
        : settings_(settings), catalog_(catalog), next_oid_(settings.first_oid) {}

    Table create_table(const std::string& name, const TableShape& shape);
    // With a first column `id serial PRIMARY KEY`.
    Table create_serial_table(const std::string& name, std::uint64_t rows, std::uint32_t row_bytes);
    Table create_partitioned_table(const std::string& name, std::uint32_t not_null_columns);
    void create_partition(Table parent, const std::string& name, const TableShape& shape);

    // Both go on to the table's partitions.
    void add_primary_key(Table table);
    Index create_index(Table table, const std::string& column,
                       BTree::Keys keys = BTree::Keys::distinct);

    const Catalog& catalog() const { return catalog_; }
    const Relation& operator[](RelationChoice relation) const { return catalog_[relation.first]; }
    RelationChoice choice_of(Oid oid) const { return {catalog_.place_of(oid)}; }
    // The tables that hold a table's rows: its partitions, or else itself.
    std::vector<Table> leaves(Table table) const;
    // In the order of creation, so a primary key is first.
    std::vector<Index> indexes(Table table) const;
    const BTree& tree(Index index) const { return contents_[index.first].tree; }

    Oid oids_taken() const { return static_cast<Oid>(next_oid_ - settings_.first_oid); }

private:
    struct Contents {
        std::uint64_t rows;
        BTree tree;
    };

    Table add_table(Relation relation, const TableShape& shape);
    Index add_index(Table table, const std::string& suffix, BTree::Keys keys, bool is_constraint);
    RelationChoice add(Relation relation, Contents contents);
    Oid take_oids(std::uint32_t count);

    const Settings& settings_;
    Catalog& catalog_;
    std::uint64_t next_oid_;
    std::vector<Contents> contents_; // By place.
};

}
