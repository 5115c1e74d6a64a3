#include "common/command_line.hpp"
#include "pgcontend/engine/native/inspector.hpp"
#include "pgcontend/stats/render.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

#include <unistd.h>

namespace pgcontend {
namespace {

// Linux raises SIGBUS on reading a mapping past the end of its file.
void report_truncation(int) {
    constexpr std::string_view message =
        "pgcontend-stat: error: the segment was truncated while it was being read\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
    _exit(exit_bad_input);
}

Views chosen_views(const CommandLine& line) {
    const auto wanted = [&](std::string_view view) { return line.has(view) || line.has("all"); };
    Views views{wanted("summary"), wanted("backends"), wanted("locks"), wanted("partitions"),
                wanted("buffers")};
    if (!views.summary && !views.backends && !views.locks && !views.partitions && !views.buffers)
        views.summary = views.backends = true;
    return views;
}

// False as soon as the run ends.
bool outlasts(const Inspector& inspector, Duration time) {
    constexpr Duration step = std::chrono::milliseconds(100);
    for (; time > Duration::zero() && inspector.is_running(); time -= step)
        std::this_thread::sleep_for(std::min(time, step));
    return inspector.is_running();
}

ExitStatus inspect(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend-stat",
        .operand = "NAME",
        .purpose = "Shows what a running \"pgcontend run\" is doing, without disturbing it.\n"
                   "NAME is its segment's, and is needed only when several are running.",
        .examples = "  pgcontend run --name demo -c 4 -T 60 &\n"
                    "  pgcontend-stat demo --locks\n"
                    "  pgcontend-stat --watch 1 --json\n",
    });
    line.add_flag("summary", "the results so far (shown by default)");
    line.add_flag("backends", "each backend's state and wait event (shown by default)");
    line.add_flag("locks", "held and awaited locks, as in pg_locks");
    line.add_flag("partitions", "traffic and waits on each lock and buffer partition");
    line.add_flag("buffers", "the buffer pool, by relation");
    line.add_flag("all,a", "all of these");
    line.add_value("watch,w", "SECONDS", "repeat this often, until the run ends");
    line.add_flag("json", "print each reading as one JSON object");
    if (!line.parse(arguments)) return exit_done;

    const Views views = chosen_views(line);
    const auto interval = line.interval("watch");
    std::signal(SIGBUS, report_truncation);
    const Inspector inspector(line.operand().value_or(""));
    do {
        const Snapshot snapshot = inspector.snapshot(views);
        print(line.has("json") ? render_json(snapshot)
                               : render_text(snapshot) + (interval ? "\n" : ""));
    } while (interval && outlasts(inspector, *interval));
    return exit_done;
}

}
}

int main(int argc, char** argv) {
    return pgcontend::run_program("pgcontend-stat", argc, argv, pgcontend::inspect);
}
