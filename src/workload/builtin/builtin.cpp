#include "builtin.hpp"

#include "recipes.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pgcontend::builtin {
namespace {

Builtin build(const Settings& settings, Catalog& catalog) {
    switch (settings.workload) {
    case WorkloadKind::select:
        return select(settings, catalog);
    case WorkloadKind::join:
        return join(settings, catalog);
    case WorkloadKind::star:
        return star(settings, catalog);
    case WorkloadKind::index:
        return index(settings, catalog);
    case WorkloadKind::count:
        return count(settings, catalog);
    case WorkloadKind::dump:
        return dump(settings, catalog);
    case WorkloadKind::drop:
        return drop(settings, catalog);
    case WorkloadKind::cursors:
        return cursors(settings, catalog);
    case WorkloadKind::nested:
        return nested(settings, catalog);
    }
    throw std::logic_error("unknown workload");
}

}

Workload generate(const Settings& settings) {
    Catalog catalog(settings);
    auto built = build(settings, catalog);

    Workload workload;
    workload.description = built.name + ", " + built.details;
    if (settings.tenants > 1) workload.tenants.oid_stride = catalog.oids_taken();
    workload.relations = catalog.take_relations();
    workload.transactions.push_back({built.name, std::move(built.steps)});

    auto& group = workload.groups.emplace_back();
    group.name = built.name;
    group.clients = settings.clients;
    group.rate = settings.rate;
    if (settings.ddl_share < 1) group.mix.push_back({0, 1 - settings.ddl_share});
    if (settings.ddl_share > 0) {
        workload.description += fmt::format(", {:g}% DDL", settings.ddl_share * 100);
        workload.transactions.push_back(ddl(settings, built.ddl_target));
        group.mix.push_back({1, settings.ddl_share});
    }
    return workload;
}

}
