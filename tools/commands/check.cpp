#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"

#include <ctime>

namespace pgcontend {
namespace {

constexpr std::int64_t default_seeds = 10'000;
constexpr std::int64_t most_seeds = 1'000'000'000'000;

}

ExitStatus check_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend check",
        .operand = "CONF",
        .purpose =
            "Runs random transactions on tiny tables, switching backends at any shared\n"
            "access, and looks for conflicting locks, lost wake-ups, missed or false\n"
            "deadlocks, wrong pages, leaks and data races. It checks the design that the\n"
            "settings name or, if they name none, all of them. It also fails if the schedules\n"
            "never reach a path of the design, such as its fast path's overflow.",
        .examples = "  pgcontend check --seeds 100000\n"
                    "  pgcontend check --set fastpath=hashed\n"
                    "  pgcontend check --seed 42 --trace\n",
    });
    line.add_settings();
    line.add_value("seed", "S", "replay this schedule; with --seeds, start from it");
    line.add_value("seeds", "N", "how many schedules to run (default 10000)");
    line.add_flag("trace", "show the whole trace of a failure, or of a single schedule");
    if (!line.parse(arguments)) return exit_done;

    const auto first = static_cast<std::uint64_t>(line.integer("seed", 0, INT64_MAX).value_or(1));
    const auto seeds = static_cast<std::uint64_t>(
        line.integer("seeds", 1, most_seeds).value_or(line.has("seed") ? 1 : default_seeds));
    const std::vector<Assignment> given = line.assignments();

    const std::clock_t start = std::clock();
    const Exploration exploration = explore(given, first, seeds);
    const double cpu_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    if (exploration.failure) {
        print(render_text(*exploration.failure, given, line.has("trace")));
        return exit_failed;
    }
    if (line.has("trace") && seeds == 1) print(render_trace(trace_of(given, first)));
    print(render_text(exploration.reach, cpu_seconds));
    return judge(exploration.reach) == Verdict::paths_unreached ? exit_failed : exit_done;
}

}
