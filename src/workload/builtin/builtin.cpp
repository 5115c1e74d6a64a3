#include "builtin.hpp"

#include "recipes.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pgcontend::builtin {
namespace {

Builtin build(const Settings& settings, Schema& schema) {
    switch (settings.workload) {
    case WorkloadKind::select:
        return select(settings, schema);
    case WorkloadKind::join:
        return join(settings, schema);
    case WorkloadKind::star:
        return star(settings, schema);
    case WorkloadKind::index:
        return index(settings, schema);
    case WorkloadKind::count:
        return count(settings, schema);
    case WorkloadKind::dump:
        return dump(settings, schema);
    case WorkloadKind::drop:
        return drop(settings, schema);
    case WorkloadKind::cursors:
        return cursors(settings, schema);
    case WorkloadKind::nested:
        return nested(settings, schema);
    case WorkloadKind::tpcb:
    case WorkloadKind::simple_update:
        return pgbench_write(settings, schema);
    }
    throw std::logic_error("unknown workload");
}

}

Workload generate(const Settings& settings) {
    Workload workload;
    Schema schema(settings, workload.relations);
    auto built = build(settings, schema);

    workload.description = built.name + ", " + built.details;
    if (settings.tenants > 1) workload.tenants.oid_stride = schema.oids_taken();
    workload.transactions.push_back({built.name, std::move(built.steps)});

    auto& group = workload.groups.emplace_back();
    group.name = built.name;
    group.clients = settings.clients;
    group.rate = settings.rate;
    if (settings.ddl_share < 1) group.mix.push_back({0, 1 - settings.ddl_share});
    if (settings.ddl_share > 0) {
        workload.description += fmt::format(", {:g}% DDL", settings.ddl_share * 100);
        workload.transactions.push_back(ddl(settings, schema, built.ddl_target));
        group.mix.push_back({1, settings.ddl_share});
    }
    return workload;
}

}
