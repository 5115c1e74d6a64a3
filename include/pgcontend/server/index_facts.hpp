// These run in a Sandbox, after read_catalogs().
#pragma once

#include "pgcontend/server/connection.hpp"
#include "pgcontend/server/effect.hpp"

#include <set>

namespace pgcontend::server {

// Adds what the server says of the catalog's indexes, and returns those that nothing needs. Any
// that `scanned` has is needed: a plan that was only explained adds nothing to the server's counts.
std::set<Oid> add_index_facts(Connection& connection, Catalog& catalog,
                              const std::set<Oid>& scanned);

// Defines each index whose whole tree is `spare`. It locks tables, so DDL can make it throw
// ServerError.
void add_definitions(Connection& connection, Catalog& catalog, const std::set<Oid>& spare);

// How long the counts of scans have run, at least.
Duration statistics_age(Connection& connection);

}
