#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/engine/model/machine.hpp"

#include <fmt/format.h>

namespace pgcontend {

ExitStatus machines_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend machines",
        .operand = "MACHINE",
        .purpose = "Lists the machines that --machine knows or, given one, prints it as a file.",
        .examples = "  pgcontend machines\n"
                    "  pgcontend machines intel:vcpus=64,sockets=2 >mine.conf\n",
    });
    line.add_flag("keys", "describe the keys of a machine file");
    if (!line.parse(arguments)) return exit_done;

    if (line.has("keys")) {
        print(machine_help());
    } else if (const auto specification = line.operand()) {
        print(machine_file(load_machine(*specification)));
    } else {
        print("machine   sockets  cores  threads  validated\n");
        for (const std::string& name : machine_names()) {
            const Machine machine = load_machine(name);
            print(fmt::format("{:<9} {:>7} {:>6} {:>8}  {}\n", name, machine.sockets,
                              machine.cores(), machine.threads(),
                              machine.validated ? "yes" : "no"));
        }
    }
    return exit_done;
}

}
