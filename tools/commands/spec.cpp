#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/study/spec/run.hpp"

#include <fmt/core.h>

namespace pgcontend {

ExitStatus spec_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend spec",
        .operand = "SPEC",
        .purpose = "Runs a spec for PostgreSQL's isolationtester in virtual time, and prints what "
                   "isolationtester would.",
        .examples = "  pgcontend spec conf/specs/upgrade.spec\n"
                    "  pgcontend spec conf/specs/fast-path.spec --set design=pg17\n",
    });
    line.add_settings();
    if (!line.parse(arguments)) return exit_done;
    if (!line.operand()) throw InputError("name a spec file, or /dev/stdin");

    const Settings settings = resolve(line.assignments());
    const auto printer = [](spec::Stream stream, std::string_view text) {
        if (stream == spec::Stream::output)
            print(text);
        else
            fmt::print(stderr, "{}", printable_lines(text));
    };
    const spec::Spec spec = spec::read_spec(*line.operand());
    // Some statements are refused only when they run, and a refused spec must print nothing.
    run_spec(spec, settings, [](spec::Stream, std::string_view) {});
    return run_spec(spec, settings, printer) ? exit_done : exit_failed;
}

}
