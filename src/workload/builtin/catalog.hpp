// Runs a schema's DDL on paper: every object takes the OID that PostgreSQL would give it. The
// spacing matters, because an OID picks a lock partition and, from 18 on, a fast-path group.
#pragma once

#include "pgcontend/workload/workload.hpp"
#include "storage.hpp"

namespace pgcontend::builtin {

struct TableShape {
    std::uint64_t rows = 0;
    std::uint32_t row_bytes = 4;
    std::uint32_t not_null_columns = 0;
};

struct Index {
    RelationChoice relation;
    BTree tree;
    bool usable = true; // A condition of the query names its column.
};

// One table or, as the result of `any_partition`, whichever of several equal ones a key picks.
struct Table {
    RelationChoice relation;
    std::uint64_t rows = 0;
    std::uint32_t pages = 0;
    std::vector<Index> indexes; // In OID order. A partition's match its parent's.
    std::vector<Table> partitions;

    // Needs partitions of one size, created one after another.
    Table any_partition() const;
    // The index at this position, here and in the partitions.
    void mark_unusable(std::size_t index);
};

class Catalog {
public:
    static constexpr Oid pg_type = 1247;

    explicit Catalog(const Settings& settings);

    Table create_table(const std::string& name, const TableShape& shape);
    // With a first column `id serial PRIMARY KEY`.
    Table create_serial_table(const std::string& name, std::uint64_t rows, std::uint32_t row_bytes);
    Table create_partitioned_table(const std::string& name, std::uint32_t not_null_columns);
    void create_partition(Table& parent, const std::string& name, const TableShape& shape);

    // Both go on to the table's partitions.
    void add_primary_key(Table& table);
    void create_index(Table& table, const std::string& column,
                      BTree::Keys keys = BTree::Keys::distinct);

    Oid array_type(const Table& table) const { return relation(table).oid + 1; }
    Oid row_type(const Table& table) const { return relation(table).oid + 2; }

    Oid oids_taken() const { return static_cast<Oid>(next_oid_ - settings_.first_oid); }
    std::vector<Relation> take_relations() { return std::move(relations_); }

private:
    const Relation& relation(const Table& table) const { return relations_[table.relation.first]; }

    Table add_table(Relation relation, const TableShape& shape);
    void add_index(Table& table, const std::string& suffix, BTree::Keys keys, bool is_constraint);
    RelationChoice add(Relation relation);
    Oid take_oids(std::uint32_t count);

    const Settings& settings_;
    std::uint64_t next_oid_;
    std::vector<Relation> relations_;
};

}
