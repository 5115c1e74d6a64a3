// The tables that exist, as each backend sees them: DDL shows to others only once committed.
#pragma once

#include "pgcontend/study/spec/sql.hpp"
#include "pgcontend/workload/lock_tag.hpp"

#include <map>
#include <set>

namespace pgcontend::spec {

// Ends a statement, as ereport(ERROR) does.
struct SqlError {
    std::string message;
};

struct Table {
    using Viewer = std::uint32_t;

    Oid oid = 0;
    Oid parent = 0;
    const CreateTable* definition = nullptr;
    std::optional<Viewer> creator; // Until it commits.
    std::optional<Viewer> dropper;
    std::set<Oid> partitions;

    const std::string& name() const { return definition->name; }
    bool is_visible_to(Viewer viewer) const {
        return creator.value_or(viewer) == viewer && dropper != viewer;
    }
};

// One backend's view of the tables, and its uncommitted changes to them.
class Catalog {
public:
    struct Tables {
        std::map<Oid, Table> by_oid;
        std::map<std::string, std::set<Oid>> by_name;
        Oid next_oid = 16384;
    };

    Catalog(Tables& tables, Table::Viewer viewer) : tables_(tables), viewer_(viewer) {}

    // A table may vanish during any wait, so callers keep OIDs. Zero, or null, is none.
    const Table* find(Oid oid) const;
    Oid find(const std::string& name) const;
    Oid being_created_by_another(const std::string& name) const;
    std::vector<Oid> partitions_of(Oid oid) const;
    // Itself first, then level by level, each in the order of creation.
    std::vector<Oid> family_of(Oid oid) const;
    Oid default_partition_of(Oid oid) const;

    // Throws SqlError unless the new partition fits beside the others.
    void check_bound(const Table& partition) const;

    const Table& create(const CreateTable& definition, Oid parent);
    void drop(Oid oid);

    std::size_t mark() const { return changes_.size(); }
    void undo_to(std::size_t mark);
    void commit();

private:
    struct Change {
        Oid oid;
        bool is_drop;
    };

    std::vector<Ordering> key_of(const Table& table) const;
    void erase(Oid oid);

    Tables& tables_;
    Table::Viewer viewer_;
    std::vector<Change> changes_;
};

}
