#include "manifest.hpp"

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/workload/mix.hpp"

#include <nlohmann/json.hpp>

namespace pgcontend {
namespace {

using Json = nlohmann::json;

constexpr int max_depth = 4;

Json layout_of(const Manifest& manifest) {
    Json regions = Json::array();
    for (const Region& region : Cluster::plan(manifest.settings, manifest.population))
        regions.push_back({region.name, region.offset, region.bytes});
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
    return manifest;
}

std::string Manifest::to_text() const {
    Json object = {
        {"version", PGCONTEND_VERSION},
        {"workload", workload},
        {"settings", Json::object()},
        {"time_ns", settings.time.count()},
        {"work_ns", settings.work_per_transaction.count()},
        {"timed_work", timed_work},
        {"backends", population.backends},
        {"pooled", population.pooled},
        {"regions", layout_of(*this)},
    };
    for (const Assignment& given : assignments_of(settings))
        if (given.key != "time" && given.key != "work_per_transaction")
            object["settings"][given.key] = given.value;
    for (const GroupLabel& group : groups)
        object["groups"].push_back({{"name", group.name}, {"clients", group.clients}});
    return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Manifest Manifest::parse(const std::string& text) {
    const Json object = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
        require(depth <= max_depth, "its manifest is nested too deeply");
        return true;
    });
    require(object.at("version") == PGCONTEND_VERSION, "another version of pgcontend made it");

    std::vector<Assignment> assignments;
    for (const auto& [key, value] : object.at("settings").items())
        assignments.push_back({key, value.get<std::string>(), "manifest"});
    Manifest manifest{resolve(assignments), {}, object.at("workload").get<std::string>(), {}};
    // The engine may have chosen these two itself.
    manifest.settings.time = Duration(object.at("time_ns").get<std::int64_t>());
    manifest.settings.work_per_transaction = Duration(object.at("work_ns").get<std::int64_t>());
    manifest.timed_work = object.value("timed_work", false);

    std::uint64_t clients = 0;
    for (const Json& group : object.at("groups")) {
        manifest.groups.push_back(
            {group.at("name").get<std::string>(), group.at("clients").get<std::uint32_t>()});
        clients += manifest.groups.back().clients;
    }
    Population& population = manifest.population;
    population.clients = static_cast<std::uint32_t>(clients);
    population.backends = object.at("backends").get<std::uint32_t>();
    population.groups = static_cast<std::uint32_t>(manifest.groups.size());
    population.pooled = object.at("pooled").get<bool>();
    require(population.groups > 0 && population.groups <= Workload::max_groups &&
                population.clients == clients && population.backends > 0 &&
                population.backends <= clients,
            "its numbers of clients, backends and groups disagree");
    fit_connections(manifest.settings, population.backends);

    require(object.at("regions") == layout_of(manifest),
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
    return result;
}

}
