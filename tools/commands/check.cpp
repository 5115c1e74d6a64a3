#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <span>

namespace pgcontend {
namespace {

constexpr std::int64_t default_seeds = 10'000;
constexpr std::int64_t most_seeds = 1'000'000'000'000;
constexpr std::size_t short_trace_lines = 30;

std::string for_shell(const std::string& word) {
    if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_=.") == std::string::npos)
        return word;
    return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

void print_trace(std::span<const std::string> trace, std::size_t most_lines) {
    const std::size_t shown = std::min(trace.size(), most_lines);
    print("   step\n");
    if (shown < trace.size())
        print(
            fmt::format("    ...  {} earlier lines, which --trace shows\n", trace.size() - shown));
    for (const std::string& event : trace.last(shown))
        print(event + "\n");
}

void print_failure(const Counterexample& failure, const std::vector<Assignment>& given,
                   bool whole_trace) {
    std::string replay = fmt::format("pgcontend check --seed {}", failure.seed);
    for (const Assignment& setting : given)
        replay += " --set " + for_shell(setting.key + "=" + setting.value);
    print(fmt::format("FAILED: {}\n\ndesign  {}\nsizes   {}\nseed    {}\nreplay  {}\n\n",
                      failure.what, failure.design, failure.sizes, failure.seed, replay));
    print_trace(failure.trace, whole_trace ? failure.trace.size() : short_trace_lines);
}

void print_coverage(const Coverage& met, double cpu_seconds) {
    const auto row = [](std::string_view what, std::uint64_t count) {
        print(fmt::format("  {:<26}{:>12}\n", what, count));
    };
    print(fmt::format("passed, in {:.2f} s of CPU time (measured)\n", cpu_seconds));
    row("schedules", met.schedules);
    row("designs", met.designs.size());
    row("steps", met.accesses);
    row("switches", met.switches);
    row("sleeps", met.sleeps);
    row("fast-path overflows", met.fastpath_overflows);
    row("fast-path transfers", met.fastpath_transfers);
    row("deadlocks", met.deadlocks);
    row("queues reordered", met.queue_reorders);
    row("NOWAIT refusals", met.refusals);
    row("lock timeouts", met.timeouts);
    row("canceled waits", met.interrupts);
    row("out of shared memory", met.full_lock_tables);
    row("evictions", met.evictions);
    row("no unpinned buffers", met.full_pools);
    row("failed reads", met.failed_reads);
    row("failed writes", met.failed_writes);
}

}

ExitStatus check_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend check",
        .operand = "CONF",
        .purpose = "Runs random transactions on tiny tables, switching backends at any shared\n"
                   "access, and looks for conflicting locks, lost wake-ups, missed or false\n"
                   "deadlocks, wrong pages, leaks and data races. It checks the design that the\n"
                   "settings name or, if they name none, all of them.",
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
        print_failure(*exploration.failure, given, line.has("trace"));
        return exit_failed;
    }
    if (line.has("trace") && seeds == 1) print_trace(trace_of(given, first), SIZE_MAX);
    print_coverage(exploration.coverage, cpu_seconds);
    return exit_done;
}

}
