// The tables that exist, as each backend sees them: DDL shows to others only once committed.
#pragma once

#include "pgcontend/catalog/catalog.hpp"
#include "pgcontend/study/spec/sql.hpp"
#include "pgcontend/xact/xid.hpp"

namespace pgcontend::spec {

// Ends a statement, as ereport(ERROR) does.
struct SqlError {
    std::string message;
};

using Viewer = std::uint32_t;

// The transaction or subtransaction that made a change, if any did.
struct Writer {
    Xid id = 0;
    Xid top_id = 0;

    explicit operator bool() const { return id != 0; }
};

// Every table that any backend sees.
struct SharedCatalog {
    struct Version {
        const CreateTable* definition = nullptr;
        std::optional<Viewer> creator; // Until it commits.
        std::optional<Viewer> dropper;
        Writer writer;
    };

    Catalog all;
    std::map<Oid, Version> versions;
    Oid next_oid = first_user_oid;
};

// One backend's view of the tables, and its uncommitted changes to them.
class CatalogView {
public:
    CatalogView(SharedCatalog& shared, Viewer viewer) : shared_(shared), viewer_(viewer) {}

    const Catalog& all() const { return shared_.all; }
    const CreateTable& definition(Oid oid) const { return *shared_.versions.at(oid).definition; }

    // A table may vanish during any wait, so callers keep OIDs. Zero is none.
    bool sees(Oid oid) const;
    Oid find(const std::string& name) const;
    Writer being_created_by_another(const std::string& name) const;
    std::vector<Oid> visible(std::vector<Oid> oids) const;

    Oid create(const CreateTable& definition, Oid parent, Writer writer);
    void drop(Oid oid);

    std::size_t mark() const { return changes_.size(); }
    void undo_to(std::size_t mark);
    void commit();

private:
    struct Change {
        Oid oid;
        bool is_drop;
    };

    void erase(Oid oid);

    SharedCatalog& shared_;
    Viewer viewer_;
    std::vector<Change> changes_;
};

}
