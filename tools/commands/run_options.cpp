#include "run_options.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/no_effect.hpp"
#include "pgcontend/workload/workload.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <unistd.h>

namespace pgcontend {
namespace {

bool is_built_in_workload(const std::string& name) {
    try {
        resolve({{"workload", name, "--workload"}});
        return true;
    } catch (const InputError&) {
        return false;
    }
}

// A workload can be named in three ways, which are easy to mix up.
void refuse_misplaced_workload(const CommandLine& line) {
    if (const auto conf = line.operand(); conf && conf->ends_with(".workload"))
        throw InputError(
            fmt::format("{0}: a workload file is not a settings file; use --workload {0}", *conf));
    if (const auto file = line.value("workload");
        file && access(file->c_str(), F_OK) != 0 && is_built_in_workload(*file))
        throw InputError(fmt::format(
            "--workload takes a file; for the built-in workload, use --set workload={}", *file));
}

RunKind kind_of_run(const CommandLine& line) {
    if (line.has("migration")) return RunKind::rehearsal;
    return line.has("machine") ? RunKind::modelled : RunKind::native;
}

}

void add_run_options(CommandLine& line) {
    line.add_value("clients,c", "N[,N]...", "numbers of clients; one run for each");
    line.add_setting("time,T", "SECONDS", "time", "how long to measure");
    line.add_setting("transactions,t", "N", "transactions",
                     "transactions for each client, in place of -T");
    line.add_setting("protocol,M", "MODE", "protocol", "simple (the default) or prepared");
    line.add_setting("rate,R", "TPS", "rate", "open loop at this total rate");
    line.add_setting("workload", "FILE", "workload_file",
                     "a workload file, in place of a built-in workload");
    line.add_value("machine", "NAME|FILE",
                   "model this machine; \"pgcontend machines\" lists them, and NAME:KEY=VALUE,... "
                   "changes one");
    line.add_setting("seed", "N", "seed", "the random seed");
    line.add_settings();
}

std::vector<Assignment> assignments_of_runs(const CommandLine& line) {
    refuse_misplaced_workload(line);
    std::vector<Assignment> assignments = line.assignments();
    for (const std::string& finding :
         settings_without_effect(settings_of_runs(line, assignments).front(), kind_of_run(line)))
        warn(finding);
    return assignments;
}

std::vector<Settings> settings_of_runs(const CommandLine& line) {
    return with_workload_read(settings_of_runs(line, assignments_of_runs(line)));
}

std::vector<Settings> with_workload_read(std::vector<Settings> runs) {
    WorkloadFiles files;
    for (Settings& settings : runs)
        files.read_into(settings);
    return runs;
}

std::vector<Settings> with_room_for_upper_bounds(std::vector<Settings> runs) {
    const Settings& first = runs.front();
    if (first.workload_file.empty() || first.is_given("lock_table") ||
        std::ranges::none_of(load_workload(first).transactions, &Transaction::upper_bound))
        return runs;
    warn("some lock counts are upper bounds, which are no evidence that the lock table would fill; "
         "so it is allowed to grow");
    for (Settings& settings : runs)
        settings = with(settings, "lock_table", "growing");
    return runs;
}

std::vector<Settings> settings_of_runs(const CommandLine& line,
                                       std::vector<Assignment> assignments) {
    const auto list = line.value("clients");
    if (!list) return {resolve(assignments)};

    std::vector<std::string> counts;
    boost::split(counts, *list, boost::is_any_of(","));
    std::vector<Settings> runs;
    Assignment& clients = assignments.emplace_back();
    for (const std::string& count : counts) {
        clients = {"clients", count, "--clients"};
        runs.push_back(resolve(assignments));
    }
    return runs;
}

}
