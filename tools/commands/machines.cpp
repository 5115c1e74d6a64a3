#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/output/table.hpp"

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
        output::Table table{"", {"machine", "sockets", "cores", "threads", "validated"}};
        for (const std::string& name : machine_names()) {
            const Machine machine = load_machine(name);
            table.rows.push_back({name, machine.sockets, machine.cores(), machine.threads(),
                                  machine.validated ? "yes" : "no"});
        }
        print(render_text(table));
    }
    return exit_done;
}

}
