#include "built_in_machines.hpp"
#include "machine_table.hpp"

#include "pgcontend/config/words.hpp"
#include "pgcontend/engine/model/instance.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace pgcontend {
namespace {

bool exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

std::vector<Assignment> assignments_in(const std::string& name);

std::vector<Assignment> assignments_for(const Instance& instance, const std::string& name) {
    std::vector<Assignment> assignments = assignments_in(instance.family);
    for (const auto& [key, value] :
         {std::pair{"vcpus", instance.vcpus}, std::pair{"sockets", instance.sockets},
          std::pair{"threads_per_core", instance.threads_per_core}})
        assignments.push_back({key, std::to_string(value), name});
    return assignments;
}

std::vector<Assignment> assignments_in(const std::string& name) {
    std::vector<std::string_view> names;
    for (const auto& [known, text] : built_in_machines) {
        if (known == lower_case(name)) return parse_conf(split_lines(text, name), name);
        names.push_back(known);
    }
    if (const auto instance = exists(name) ? std::nullopt : find_instance(name))
        return assignments_for(*instance, name);
    if (exists(name) || (name.find_first_of("/.") != std::string::npos && !name.starts_with("db.")))
        return parse_conf(read_lines(name), name);
    throw InputError(
        fmt::format("unknown machine {}; {}", in_quotes(name),
                    suggestion(name, names,
                               "give a cloud instance such as db.r6g.4xlarge, a machine file, or " +
                                   alternatives(names))));
}

void check(const Machine& machine) {
    if (machine.threads() > thread_limit)
        throw InputError(fmt::format("{}: {} hardware threads are more than the limit of {}",
                                     machine.name, machine.threads(), thread_limit));
    if (machine.cores() < machine.sockets)
        throw InputError(fmt::format("{}: {} vCPUs are too few for {} sockets; set sockets too",
                                     machine.name, machine.threads(), machine.sockets));
}

}

Machine load_machine(const std::string& specification) {
    const std::size_t colon = exists(specification) ? std::string::npos : specification.rfind(':');
    const std::string name = specification.substr(0, colon);
    const std::vector<Assignment> assignments = assignments_in(name);
    if (assignments.empty())
        throw InputError(name +
                         ": the machine file sets nothing; `pgcontend calibrate` writes one");

    Machine machine;
    machine.name = specification;
    for (const Assignment& assignment : assignments)
        machine_table().apply(machine, assignment);
    if (colon != std::string::npos) return changed(machine, specification.substr(colon + 1));
    check(machine);
    return machine;
}

Machine changed(Machine machine, const std::string& list) {
    machine.validated = false;
    std::vector<std::string> changes;
    for (const std::string& change : boost::split(changes, list, boost::is_any_of(",")))
        machine_table().apply(machine, parse_assignment(change, "--machine"));
    check(machine);
    return machine;
}

std::vector<std::string> machine_names() {
    std::vector<std::string> names;
    for (const auto& machine : built_in_machines)
        names.emplace_back(machine.name);
    return names;
}

std::vector<NamedValue> describe(const Machine& machine) {
    return machine_table().describe(machine);
}

std::string machine_file(const Machine& machine,
                         const std::map<std::string, std::string>& comments) {
    std::string text = fmt::format("format = {}\n", conf_format);
    for (const KeyManual& entry : machine_table().manual()) {
        const std::string key(entry.name);
        const std::string value = to_text(machine_table().get(machine, key).value());
        if (entry.section == postgres_section && value == entry.initial) continue;
        const std::string line = key + " = " + conf_literal(value);
        text += comments.contains(key) ? fmt::format("{:<34} # {}\n", line, comments.at(key))
                                       : line + '\n';
    }
    return text;
}

std::string machine_help() {
    return manual_as_text(machine_table().manual());
}

}
