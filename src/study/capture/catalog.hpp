#pragma once

#include "connection.hpp"
#include "observation.hpp"

namespace pgcontend::capture {

// Adds the relations that `execution` locked, with their whole partition trees, indexes and TOAST
// tables. It takes locks, so rewind afterwards.
void extend_catalog(Connection& connection, Catalog& catalog, const Execution& execution);

}
