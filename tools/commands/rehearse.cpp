#include "pgcontend/study/rehearse/rehearse.hpp"
#include "commands.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/engine/model/machine.hpp"
#include "run_options.hpp"

namespace pgcontend {

ExitStatus rehearse_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend rehearse",
        .operand = "CONF",
        .purpose =
            "Runs a migration's locks under traffic, in virtual time, and shows who blocked\n"
            "whom. CONF and the options describe the traffic, as for \"pgcontend run\".\n"
            "There is no warm-up or -t. Without -T, the run lasts until the queues are gone.",
        .examples = "  pgcontend rehearse -c 100 -R 2000 \\\n"
                    "      --migration conf/migrations/add-column.migration\n"
                    "  pgcontend rehearse --workload conf/migrations/shop.workload \\\n"
                    "      --migration conf/migrations/foreign-key.migration --json\n",
    });
    line.add_value("migration", "FILE", "the migration to rehearse");
    add_run_options(line);
    line.add_flag("json", "print a JSON object for each rehearsal");
    if (!line.parse(arguments)) return exit_done;
    const auto file = line.value("migration");
    if (!file) throw InputError("name the migration with --migration FILE");

    const std::vector<Line> lines = read_lines(*file);
    const auto machine = line.value("machine");
    const auto modelled = machine ? std::optional(load_machine(*machine)) : std::nullopt;
    const std::vector<Settings> runs = with_room_for_upper_bounds(settings_of_runs(line));
    for (const Settings& settings : runs) {
        const rehearse::Timeline timeline = rehearse::run(
            settings,
            rehearse::parse_migration(lines, *file, load_workload(settings), settings.release),
            modelled);
        if (line.has("json"))
            print(render_json(timeline, {settings, *file, machine}));
        else
            print((&settings == &runs.front() ? "" : "\n") + render_text(timeline));
    }
    return exit_done;
}

}
