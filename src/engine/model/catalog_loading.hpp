// What a new backend does to load its catalog caches: SearchCatCache and RelationBuildDesc.
#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// A short transaction that scans the catalogs in the proportions in which a backend does, when it
// first meets the relations of some workload.
struct CatalogLoading {
    Workload workload;
    double transactions = 0; // That make up one backend's loading.
};

// Each scan computes for `scan_time`.
CatalogLoading catalog_loading_for(const Workload& traffic, std::uint32_t clients,
                                   Duration scan_time);

// The OIDs of the catalogs and indexes that it locks.
std::vector<Oid> loaded_catalogs();

}
