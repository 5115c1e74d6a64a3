#pragma once

#include "observation.hpp"
#include "sandbox.hpp"

namespace pgcontend::capture {

// Adds what the server says of the catalog's indexes, and the age of its statistics.
void add_index_facts(Connection& connection, const Request& request, Observations& seen);

}
