// From the JSON of `pgcontend run` to a Run.
#include "commands.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/stats/result.hpp"
#include "series.hpp"

#include <fmt/core.h>

namespace pgcontend::report {
namespace {

PartitionLoad load_in(const Field& run, std::string_view table) {
    PartitionLoad load;
    for (const Field& partition : run["partitions"][table].items()) {
        load.sleepers.push_back(
            quotient(partition["wait_ms"].number(), 1000 * run["duration_s"].number()));
        load.acquisitions.push_back(
            quotient(partition["acquisitions"].number(), run["transactions"].number()));
    }
    return load;
}

void read_speed(Run& run, const Field& result) {
    run.tps = result["tps"].number();
    run.tps_range = result["tps_range"].range().value_or(Range{run.tps, run.tps});
    run.tps_interval = result["tps_interval"].range();
    const Field latency = result["latency_ms"];
    if (const double average = latency["average"].optional_number().value_or(0); average > 0)
        run.latency_ms = {static_cast<double>(run.clients), average,
                          Range{latency["p50"].optional_number().value_or(average),
                                latency["p99"].optional_number().value_or(average)}};
}

void read_time(Run& run, const Field& result) {
    run.knows_time = result["waits"].exists();
    for (const auto& [event, wait] : result["waits"].members())
        if (const double share = wait["share"].optional_number().value_or(0); share > 0)
            run.waits[wait["type"].exists() ? wait["type"].text() + ':' + event : event] = share;
    for (std::size_t activity = 0; activity < run.activities.size(); ++activity)
        run.activities[activity] =
            result["model"]["time"][activity_names[activity].key].optional_number().value_or(0);

    run.lock_partitions = load_in(result, "lock");
    run.buffer_partitions = load_in(result, "buffer");
    for (const Field& relation : result["model"]["hottest_relations"].items())
        run.hottest_relations.push_back({relation["name"].text(), relation["oid"].count(),
                                         relation["lock_partition"].count(),
                                         relation["wait_share"].number()});
}

void read_fast_path(Run& run, const Field& result) {
    const auto requests = [&](const char* key) {
        return result["locks"][key].optional_number().value_or(0);
    };
    const double eligible =
        requests("fastpath_hits") + requests("fastpath_overflows") + requests("fastpath_diverted");
    if (eligible > 0) run.fastpath_hit_ratio = requests("fastpath_hits") / eligible;
    for (const Field& size : result["fastpath_sizes"]["sizes"].items())
        run.fastpath_sizes.push_back(
            {size["max_locks_per_transaction"].number(), 100 * size["hit_ratio"].number()});
}

void read_profile(Run& run, const Field& result) {
    const double pool = result["settings"]["pool_size"].optional_number().value_or(0);
    const double backends = pool > 0 ? std::min<double>(pool, run.clients) : run.clients;
    const double backend_us = quotient(1e6 * backends, run.tps);
    for (const Field& line : result["profile"]["lines"].items())
        run.cache_lines[line["structure"].text()] += line["share"].number() * backend_us;
    for (const Field& site : result["profile"]["lwlocks"].items())
        if (const double share = site["waited"].number(); share > 0)
            run.lwlock_waits[site["lwlock"].text() + " at " + site["site"].text()] +=
                share * backend_us;
}

void read_cautions(Run& run, const Field& result) {
    run.cautions = result["notes"].texts();
    if (result["interrupted"].flag()) run.cautions.emplace_back("the run was interrupted");
    for (const auto& failure : failure_texts)
        if (result["errors"][failure.key].optional_number().value_or(0) > 0)
            run.cautions.push_back(fmt::format(
                "some transactions failed with \"{}\", and are not in the tps", failure.message));
}

std::optional<bool> has_work_in(const Field& result, const Settings& settings) {
    if (result["has_work"].exists()) return result["has_work"].flag();
    if (settings.work_per_transaction > Duration::zero() || settings.single_client_tps > 0)
        return true;
    return settings.workload_file.empty() ? std::optional(false) : std::nullopt;
}

std::string machine_in(const Field& result) {
    const std::string engine = lower_case(result["engine"].text());
    if (engine != "native" && engine != "model")
        result["engine"].refuse("is neither native nor model");
    if (engine == "native") return "";
    if (result["machine"].text().empty()) result["machine"].refuse("is empty");
    return result["machine"].text();
}

}

Series series_in(const Field& result) {
    const Settings settings = settings_in(result, result.place());
    Run run;
    run.clients = result["clients"].count();
    run.clients_option = clients_option(result, settings);
    run.seed = settings.seed;
    read_speed(run, result);
    read_time(run, result);
    read_fast_path(run, result);
    read_profile(run, result);
    read_cautions(run, result);

    Series series{machine_in(result), without(settings, {"clients", "seed"}),
                  result["description"].exists() ? result["description"].text() : ""};
    series.has_work = has_work_in(result, settings);
    series.coverage = coverage_in(result);
    series.runs[run.clients].push_back(std::move(run));
    return series;
}

}
