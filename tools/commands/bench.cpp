#include "pgcontend/engine/native/bench.hpp"
#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/output/wording.hpp"

namespace pgcontend {

ExitStatus bench_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend bench",
        .operand = "CONF",
        .purpose =
            "Measures what a design's operations cost on this machine with no contention,\n"
            "in nanoseconds each: a lock taken and released among `count` in a transaction,\n"
            "a buffer hit, a lightweight lock, a hit on a pinned page, one of `count` pins held\n"
            "together, a miss with eviction (without page_read_time), a strong lock among\n"
            "max_connections backends, and the check for leaked pins.",
        .examples = "  pgcontend bench --set design=pg17\n",
    });
    line.add_settings();
    if (!line.parse(arguments)) return exit_done;

    output::Table table{"", {"operation", "count", "ns"}};
    for (const Timing& timing : bench(resolve(line.assignments())))
        table.rows.push_back({timing.operation, timing.count, output::decimals(timing.ns, 1)});
    print(render_csv(table));
    return exit_done;
}

}
