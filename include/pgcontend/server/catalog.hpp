#pragma once

#include "pgcontend/server/effect.hpp"
#include "pgcontend/server/sandbox.hpp"

#include <span>

namespace pgcontend::server {

// Runs `query`, whose $1 is an array of OIDs, in batches that keep well within the statement
// timeout. `use` gets each row.
void ask_about(Connection& connection, const char* query, std::span<const Oid> oids,
               const std::function<void(const Rows&, int)>& use);

// Adds the relations that `execution` locked, with their whole partition trees, indexes and TOAST
// tables, or throws and adds none. It rewinds.
void extend_catalog(Sandbox& sandbox, Catalog& catalog, const Execution& execution);

// The same for `oids`, in a transaction whose search_path is pg_catalog. It locks none of them, so
// sizes are the planner's, and partition keys stay unknown.
void describe_without_locking(Connection& connection, Catalog& catalog,
                              const std::vector<Oid>& oids);

}
