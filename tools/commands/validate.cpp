#include "pgcontend/study/validate.hpp"

#include "commands.hpp"
#include "curve_options.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

namespace pgcontend {
namespace {

double parse_percentage(std::string_view text) {
    text = trimmed(text);
    if (text.ends_with('%')) text.remove_suffix(1);
    const double percentage = parse_real(text);
    if (percentage < 0) throw InputError("an error is never negative");
    return percentage / 100;
}

struct ErrorLimits {
    double median;
    double p90;
};

ErrorLimits parse_limits(std::string_view text) {
    const std::size_t comma = text.find(',');
    if (comma == std::string_view::npos) throw InputError("give two percentages, as in 15,50");
    return {parse_percentage(text.substr(0, comma)), parse_percentage(text.substr(comma + 1))};
}

}

ExitStatus validate_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend validate",
        .operand = "FILE.csv",
        .purpose = "Compares the model with measured curves. The file has the columns machine,\n"
                   "clients and tps, and may have size, contended and any setting. The model is\n"
                   "given each curve's settings and its one-client tps, and nothing else.",
        .examples = "  pgcontend validate data/published.csv --sample 20\n"
                    "  pgcontend validate data/published.csv --filter workload=star --csv\n",
    });
    add_curve_options(line);
    line.add_flag("no-what-if", "leave out the what-if, which doubles most runs");
    line.add_value("max-error", "MEDIAN,P90",
                   "exit with 1 if any class of points passes these percentages");
    line.add_flag("json", "print one JSON object, with every point");
    line.add_flag("csv", "print a header, and a CSV row for each point");
    if (!line.parse(arguments)) return exit_done;
    if (line.has("json") && line.has("csv")) throw InputError("give --json or --csv, not both");
    const auto path = line.operand();
    if (!path)
        throw InputError("give a CSV file of measured curves; see \"pgcontend validate --help\"");
    const auto limits = line.value("max-error", parse_limits);

    ValidationOptions options = curve_options_of(line);
    options.what_if = !line.has("no-what-if");
    Validation validation = read_measured_curves(*path, options);
    run_validation(validation, progress_lines());
    print(line.has("json")  ? render_json(validation)
          : line.has("csv") ? render_csv(validation)
                            : render_text(validation));

    if (!limits) return exit_done;
    const auto excesses = errors_beyond(validation, limits->median, limits->p90);
    for (const std::string& excess : excesses)
        warn(excess);
    return excesses.empty() ? exit_done : exit_failed;
}

}
