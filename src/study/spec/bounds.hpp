#pragma once

#include "visibility.hpp"

namespace pgcontend::spec {

// Throws SqlError unless the new partition fits beside the others.
void check_bound(const CatalogView& catalog, Oid partition);

}
