#pragma once

#include "pgcontend/catalog/oid.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace pgcontend {

// With the letters of pg_class.relkind.
enum class RelationKind : char {
    table = 'r',
    index = 'i',
    partitioned_table = 'p',
    partitioned_index = 'I',
    toast = 't',
    sequence = 'S',
    view = 'v',
    materialized_view = 'm',
    foreign_table = 'f',
    composite_type = 'c',
};

struct Relation {
    std::string name;
    Oid oid = 0;
    RelationKind kind = RelationKind::table;
    Oid parent = 0; // A partition's partitioned table, or an index's table. Zero: none.
    std::uint32_t pages = 0;
    bool shared = false; // A shared catalog, which never takes the fast path.
    Oid part_of = 0;     // The topmost partitioned index that an index is attached to. Zero: none.

    // What the server calls it, for DDL. Empty if that is not known: `name` is only a label.
    std::string nspname = {};
    std::string relname = {};

    // What the server said of an index.
    bool unique = false; // Or an exclusion constraint. A replica identity is always unique.
    bool supports_foreign_key = false;
    // Since the statistics were reset; of a partitioned index, over all its partitions.
    std::optional<std::uint64_t> scans = {};
    // What follows USING in its CREATE INDEX: "btree (a, b)". Empty if that would hold a value, or
    // would not rebuild the index as it is.
    std::string definition = {};

    std::uint64_t rows = 0; // Zero: not known.

    // Workload files keep neither of these.
    std::string partition_key = {}; // A partitioned table's columns or expressions.
    bool is_default_partition = false;

    bool is_index() const {
        return kind == RelationKind::index || kind == RelationKind::partitioned_index;
    }
    bool is_table() const {
        return kind == RelationKind::table || kind == RelationKind::partitioned_table;
    }
    bool has_file() const;
    bool has_server_name() const { return !nspname.empty() && !relname.empty(); }
    // Whether the server said that this index is never scanned, and that no constraint needs it.
    bool is_idle() const { return scans == 0U && !unique && !supports_foreign_key; }

    bool operator==(const Relation&) const = default;
};

// What we call a server's relation: its name, with its schema unless that is public. One whose name
// is not known is called by its OID.
Relation server_relation(Oid oid, std::string nspname = {}, std::string relname = {});

// Whether a Relation::definition stays within its statement, in psql too.
bool is_safe_definition(std::string_view definition);

// Copies of the schema. Only the first is spelled out; each other lies `oid_stride` OIDs further
// on. System catalogs and shared relations are not copied.
struct Tenants {
    std::uint32_t count = 1;
    Oid oid_stride = 0;
    Oid shift = 0; // Moves every copy, for the model to try the schema at other OIDs.

    std::uint32_t of_client(std::uint32_t number) const { return number % count; }
    Oid oid(Oid original, std::uint32_t tenant) const {
        return original < first_user_oid ? original : original + shift + tenant * oid_stride;
    }
    Oid oid(const Relation& original, std::uint32_t tenant) const {
        return original.shared ? original.oid : oid(original.oid, tenant);
    }

    bool operator==(const Tenants&) const = default;
};

}
