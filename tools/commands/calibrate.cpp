#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/engine/calibration.hpp"

namespace pgcontend {

ExitStatus calibrate_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend calibrate",
        .operand = "",
        .purpose = "Measures this host in a few seconds, and prints a machine file for --machine.\n"
                   "It covers the CPUs that it is allowed to run on. The host should be idle.",
        .examples = "  pgcontend calibrate > host.conf\n"
                    "  pgcontend run conf/star.conf --machine host.conf -c 1,8,32\n",
    });
    if (!line.parse(arguments)) return exit_done;

    const Calibration calibration = calibrate();
    print("# A machine file from `pgcontend calibrate`, for " +
          (calibration.processor.empty() ? "an unnamed processor" : calibration.processor) + ".\n");
    for (const std::string& caution : calibration.cautions) {
        warn(caution);
        print("# Caution: " + caution + ".\n");
    }
    print(machine_file(calibration.machine, calibration.sources));
    return exit_done;
}

}
