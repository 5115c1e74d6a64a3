#include "commands.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/format.h>

#include <array>

namespace pgcontend {
namespace {

struct Command {
    std::string_view name;
    ExitStatus (*run)(const Arguments&);
    std::string_view purpose;
};

constexpr auto commands = std::to_array<Command>({
    {"run", run_command, "run a workload, and report its throughput, locks and waits"},
    {"diagnose", diagnose_command, "watch a real server, and say what limits it and what to do"},
    {"advise", advise_command, "name the bottleneck, and rank the remedies"},
    {"report", report_command, "draw results, as one HTML page"},
    {"bench", bench_command, "time the operations of a design, without contention"},
    {"rehearse", rehearse_command, "try a migration under traffic, and see who blocks whom"},
    {"capture", capture_command, "record real queries as a workload file"},
    {"spec", spec_command, "run an isolationtester spec, in virtual time"},
    {"check", check_command, "look for bugs in the designs, under hostile schedules"},
    {"machines", machines_command, "list the modelled machines, or show one"},
    {"calibrate", calibrate_command, "measure this host, and print a machine file"},
    {"validate", validate_command, "compare the model with measured curves"},
    {"settings", settings_command, "list the settings, with their defaults"},
});

std::string usage() {
    std::string text = "pgcontend simulates PostgreSQL's lock manager and buffer manager.\n\n"
                       "Usage: pgcontend COMMAND [OPTION]...\n"
                       "       pgcontend help [COMMAND]\n"
                       "       pgcontend --version\n\nCommands:\n";
    for (const Command& command : commands)
        text += fmt::format("  {:<10} {}\n", command.name, command.purpose);
    return text +
           "\n\"pgcontend help COMMAND\" shows a command's options. The exit status is 0 when\n"
           "done, 1 if the run or the check failed, and 2 for bad usage or input.\n\nExample:\n"
           "  pgcontend run --set workload=join --set partitions=100 -c 1,2 -T 1\n";
}

ExitStatus dispatch(const Arguments& arguments) {
    if (arguments.empty()) throw InputError("no command was given\n\n" + usage());
    const std::string& word = arguments.front();
    if (word == "help" && arguments.size() > 1 && arguments[1] != "help" &&
        !arguments[1].starts_with('-'))
        return dispatch({arguments[1], "--help"});
    if (word == "--help" || word == "-h" || word == "help") {
        print(usage());
        return exit_done;
    }
    if (word == "--version" || word == "-V") {
        print(version_line);
        return exit_done;
    }

    std::vector<std::string_view> names;
    for (const Command& command : commands) {
        if (command.name == word) return command.run({arguments.begin() + 1, arguments.end()});
        names.push_back(command.name);
    }
    throw InputError(fmt::format("unknown command {}; {}", in_quotes(word),
                                 suggestion(word, names, "begin with " + alternatives(names))));
}

}
}

int main(int argc, char** argv) {
    return pgcontend::run_program("pgcontend", argc, argv, pgcontend::dispatch);
}
