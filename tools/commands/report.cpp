#include "pgcontend/study/report.hpp"

#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/config/draft.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <filesystem>
#include <fstream>

namespace pgcontend {
namespace {

// "report -o *.json" would make the first of the results the output.
void check_replaces_only_a_report(const std::string& path) {
    const std::string extension = lower_case(std::filesystem::path(path).extension().string());
    if (extension == ".html" || extension == ".svg") return;
    if (char first = 0; std::ifstream(path) >> first && first != '<')
        throw InputError(path + " exists and is not a report; remove it, or give -o a name that "
                                "ends in .html or .svg");
}

}

ExitStatus report_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend report",
        .operand = "FILE...",
        .purpose =
            "Draws results as one HTML page, which opens offline. Each FILE has the JSON or\n"
            "CSV of run, a sweep, validate, advise or rehearse, or measurements as validate\n"
            "takes them. The charts need gnuplot.",
        .examples = "  pgcontend run --set workload=join --set partitions=100 -c 1,2 -T 1 --json > "
                    "join.json\n"
                    "  pgcontend report join.json -o join.html\n",
    });
    line.add_value("output,o", "FILE",
                   "the page to write; if it ends in .svg, just the first chart");
    line.add_value("title", "TEXT", "the page's heading");
    if (!line.parse(arguments)) return exit_done;

    const std::vector<std::string>& files = line.operands();
    if (files.empty()) throw InputError("give the files to draw; see \"pgcontend report --help\"");
    const auto output = line.value("output");
    if (!output) throw InputError("name the page to write, with -o FILE.html");
    for (const char* picture : {".png", ".jpg", ".jpeg", ".gif", ".pdf", ".eps"})
        if (lower_case(*output).ends_with(picture))
            throw InputError(*output + ": a report is HTML or SVG; end the name in .html or .svg");
    check_writable(*output, files);
    check_replaces_only_a_report(*output);

    const report::Sources sources{files, warn};
    Draft(*output,
          lower_case(*output).ends_with(".svg")
              ? report::render_first_chart(sources)
              : report::render_page(sources, line.value("title").value_or("pgcontend report")))
        .put_in_place();
    inform("wrote " + *output);
    return exit_done;
}

}
