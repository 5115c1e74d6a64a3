#include "catalog_loading.hpp"

#include "pgcontend/workload/mix.hpp"

#include <cmath>
#include <set>

namespace pgcontend {
namespace {

struct CatalogScan {
    const char* catalog;
    Oid oid;
    Oid index_oid;
    double per_table;
    double per_index;
};

// Measured on a real server; the test "cold backends" counts them again. pg_statistic is scanned
// once for each column that a query uses, which is taken to be four.
constexpr auto catalog_scans = std::to_array<CatalogScan>({
    {"pg_class", 1259, 2662, 2, 1},
    {"pg_attribute", 1249, 2659, 1, 2},
    {"pg_index", 2610, 2679, 0, 1},
    {"pg_index", 2610, 2678, 1, 0},
    {"pg_statistic", 2619, 2696, 4, 0},
    {"pg_statistic_ext", 3381, 3379, 1, 0},
});

// Enough that beginning and committing the transaction do not show.
constexpr double relations_in_a_transaction = 12;
constexpr std::uint32_t relations_on_a_page = 40;

struct RelationCounts {
    double tables = 0;
    double indexes = 0;
};

RelationCounts count_locked(const Workload& workload) {
    std::set<std::uint32_t> places;
    any_step_run(workload, [&](const Step& step) {
        if (const auto* lock = std::get_if<step::Lock>(&step);
            lock != nullptr && lock->target.type == LockTagType::relation)
            for (std::uint32_t offset = 0; offset < lock->target.relation.count; ++offset)
                places.insert(lock->target.relation.first + offset);
        return false;
    });
    RelationCounts counts;
    for (const std::uint32_t place : places)
        ++(workload.relations[place].is_index() ? counts.indexes : counts.tables);
    return counts;
}

// systable_beginscan to systable_endscan. Both locks are released at once.
void add_scan(std::vector<Step>& steps, std::uint32_t catalog, std::uint32_t index,
              std::uint32_t pages, Duration time) {
    const LockTarget on_catalog{.relation = {catalog}};
    const LockTarget on_index{.relation = {index}};
    using Pick = step::Read::Pick;
    steps.insert(
        steps.end(),
        {step::Lock{on_catalog}, step::Lock{on_index}, step::Read{.relation = {index}},
         step::Read{
             .relation = {index}, .first_block = 1, .block_count = pages, .pick = Pick::random},
         step::Read{.relation = {catalog}, .block_count = pages, .pick = Pick::random},
         step::Compute{.time = time}, step::Unlock{on_index}, step::Unlock{on_catalog}});
}

}

CatalogLoading catalog_loading_for(const Workload& traffic, std::uint32_t clients,
                                   Duration scan_time) {
    const auto [tables, indexes] = count_locked(traffic);
    CatalogLoading loading{.workload = {},
                           .transactions = (tables + indexes) / relations_in_a_transaction};
    if (loading.transactions == 0) return loading;

    Catalog& relations = loading.workload.relations;
    const auto pages = static_cast<std::uint32_t>(tables + indexes) / relations_on_a_page + 1;
    const auto place_of = [&](Oid oid, const std::string& name) {
        return relations.find(oid) != nullptr
                   ? relations.place_of(oid)
                   : relations.add({.name = name, .oid = oid, .pages = pages + 1});
    };
    // A backend takes one relation at a time, so the catalogs' scans are interleaved.
    std::vector<Step> steps;
    std::array<double, catalog_scans.size()> due{};
    for (int relation = 0; relation < relations_in_a_transaction; ++relation) {
        for (std::size_t kind = 0; const CatalogScan& scan : catalog_scans) {
            double& owed = due[kind++];
            owed += (scan.per_table * tables + scan.per_index * indexes) / (tables + indexes);
            const auto scans = std::lround(owed);
            owed -= static_cast<double>(scans);
            for (long scanned = 0; scanned < scans; ++scanned)
                add_scan(steps, place_of(scan.oid, scan.catalog),
                         place_of(scan.index_oid, scan.catalog + std::string("_index")), pages,
                         scan_time);
        }
    }
    loading.workload.transactions.push_back({"loading", std::move(steps)});
    ClientGroup& group = loading.workload.groups.emplace_back();
    group.clients = clients;
    group.mix.emplace_back();
    return loading;
}

std::vector<Oid> loaded_catalogs() {
    std::vector<Oid> oids;
    for (const CatalogScan& scan : catalog_scans)
        oids.insert(oids.end(), {scan.oid, scan.index_oid});
    return oids;
}

}
