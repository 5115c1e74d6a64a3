#include "manifest.hpp"

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/output/field.hpp"
#include "pgcontend/workload/mix.hpp"

#include <algorithm>
#include <sstream>

namespace pgcontend {
namespace {

using output::Json;

Json layout_of(const Manifest& manifest) {
    Json regions;
    for (const Region& region : Cluster::plan(manifest.settings, manifest.population))
        regions.push_back(Json::Array{region.name, region.offset, region.bytes});
    return regions;
}

void require(bool condition, const char* problem) {
    if (!condition) throw std::runtime_error(problem);
}

}

Manifest Manifest::of(const Settings& settings, const Workload& workload) {
    Manifest manifest{settings, population_of(settings, workload), workload.description, {}};
    fit_connections(manifest.settings, manifest.population.backends);
    manifest.timed_work = has_timed_work(workload);
    manifest.coverage = coverage_of(workload);
    for (const ClientGroup& group : workload.groups)
        manifest.groups.push_back({group.name, group.clients});
    for (const Transaction& transaction : workload.transactions) {
        manifest.transaction_names.push_back(transaction.script.empty() ? transaction.name
                                                                        : transaction.script);
        for (const Step& step : transaction.steps)
            if (const auto* row = std::get_if<step::Row>(&step))
                manifest.row_table_names[row->relation.first] =
                    workload.relations.root_of(workload.relations[row->relation.first]).name;
    }
    return manifest;
}

std::string Manifest::to_text() const {
    Json object = {
        {"version", PGCONTEND_VERSION},
        {"workload", workload},
        {"settings", Json::Object()},
        {"time_ns", settings.time.count()},
        {"work_ns", settings.work_per_transaction.count()},
        {"timed_work", timed_work},
        {"backends", population.backends},
        {"pooled", population.pooled},
        {"row_stamps", population.row_stamps},
        {"regions", layout_of(*this)},
    };
    for (const Assignment& given : assignments_of(settings))
        if (given.key != "time" && given.key != "work_per_transaction")
            object["settings"][given.key] = given.value;
    for (const GroupLabel& group : groups)
        object["groups"].push_back({{"name", group.name}, {"clients", group.clients}});
    return object.dump();
}

Manifest Manifest::parse(const std::string& text) {
    std::istringstream stream(text);
    const std::string place = "its manifest";
    const Json json = Json::read(stream, place);
    const output::Field object(json, place);
    require(object["version"].text() == PGCONTEND_VERSION, "another version of pgcontend made it");

    std::vector<Assignment> assignments;
    for (const auto& [key, value] : object["settings"].members())
        assignments.push_back({key, value.text(), "manifest"});
    Manifest manifest{resolve(assignments), {}, object["workload"].text(), {}};
    // The engine may have chosen these two itself.
    manifest.settings.time = Duration(parse_integer(object["time_ns"].text()));
    manifest.settings.work_per_transaction = Duration(parse_integer(object["work_ns"].text()));
    manifest.timed_work = object["timed_work"].flag();

    std::uint64_t clients = 0;
    for (const output::Field& group : object["groups"].items()) {
        manifest.groups.push_back({group["name"].text(), group["clients"].count()});
        clients += manifest.groups.back().clients;
    }
    Population& population = manifest.population;
    population.clients = static_cast<std::uint32_t>(clients);
    population.backends = object["backends"].count();
    population.groups = static_cast<std::uint32_t>(manifest.groups.size());
    population.pooled = object["pooled"].flag();
    population.row_stamps = object["row_stamps"].count();
    require(population.groups > 0 && population.groups <= Workload::max_groups &&
                population.clients == clients && population.backends > 0 &&
                population.backends <= clients,
            "its numbers of clients, backends and groups disagree");
    fit_connections(manifest.settings, population.backends);

    require(json.find("regions") && json.find("regions")->dump() == layout_of(manifest).dump(),
            "its regions are not where this build of pgcontend puts them");
    return manifest;
}

Result Manifest::result(Totals totals) const {
    Result result;
    result.settings = settings;
    result.workload = workload;
    result.groups = groups;
    result.timed_work = timed_work;
    result.coverage = coverage;
    result.backends = population.backends;
    result.regions = Cluster::plan(settings, population);
    result.regions.push_back({"lock_table", 0, totals.lock_memory.grown});
    for (const Region& region : result.regions)
        result.shared_memory_bytes += region.bytes;
    result.totals = std::move(totals);

    for (const RowWaits& site : result.totals.kernel.xact.row_waits)
        if (site.waits.count > 0 && site.transaction < transaction_names.size() &&
            row_table_names.contains(site.relation))
            result.hot_rows.push_back({row_table_names.at(site.relation),
                                       transaction_names[site.transaction],
                                       result.share(site.waits)});
    std::ranges::stable_sort(result.hot_rows, std::greater{}, &HotRows::wait_share);
    for (Gap& gap : slru_gaps(result)) {
        if (!result.coverage) result.coverage = Coverage{1, 1, {}};
        result.coverage->missing.push_back(std::move(gap));
    }
    return result;
}

}
