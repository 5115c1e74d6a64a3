#include "commands.hpp"
#include "curve_options.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/engine/calibration.hpp"
#include "pgcontend/study/fit.hpp"

namespace pgcontend {

ExitStatus calibrate_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend calibrate",
        .operand = "",
        .purpose =
            "Measures this host in a few seconds, and prints a machine file for --machine.\n"
            "It covers the CPUs that it is allowed to run on. The host should be idle.\n"
            "With --fit, it measures nothing, and fits a machine to pgbench results instead.",
        .examples = "  pgcontend calibrate > host.conf\n"
                    "  pgcontend run conf/star.conf --machine host.conf -c 1,8,32\n"
                    "  pgcontend calibrate --fit my-runs.csv > server.conf\n",
    });
    line.add_value("fit", "FILE.csv", "fit the machine of these curves, as validate reads them");
    line.add_flag("shared", "with --fit, also fit the keys that all machines have in common");
    add_curve_options(line);
    if (!line.parse(arguments)) return exit_done;

    if (const auto path = line.value("fit")) {
        ValidationOptions options = curve_options_of(line);
        options.is_balanced = true;
        print(render_text(fit_machines(read_measured_curves(*path, options), line.has("shared"),
                                       progress_lines())));
        return exit_done;
    }
    for (const char* option : {"shared", "filter", "sample", "seed", "set", "machine-set"})
        if (line.has(option)) throw InputError(std::string("--") + option + " needs --fit");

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
