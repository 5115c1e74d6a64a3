#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/config/load.hpp"

#include <fmt/format.h>

namespace pgcontend {

ExitStatus settings_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend settings",
        .operand = "CONF",
        .purpose = "Describes the settings or, given CONF or --set, shows the values that result.",
        .examples = "  pgcontend settings\n"
                    "  pgcontend settings --set design=pg17\n",
    });
    line.add_settings();
    line.add_flag("markdown", "describe them as docs/settings.md does");
    if (!line.parse(arguments)) return exit_done;

    if (!line.operand() && !line.has("set")) {
        print(line.has("markdown") ? settings_markdown() : settings_help());
        return exit_done;
    }
    if (line.has("markdown")) throw InputError("--markdown takes neither CONF nor --set");
    for (const auto& [key, value] : describe(resolve(line.assignments())))
        print(fmt::format("{} = {}\n", key, conf_literal(to_text(value))));
    return exit_done;
}

}
