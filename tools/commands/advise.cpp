#include "pgcontend/study/advise.hpp"

#include "commands.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"
#include "run_options.hpp"

#include <fmt/core.h>

#include "pgcontend/engine/model/instance.hpp"
#include <utility>

namespace pgcontend {
namespace {

double parse_amount(std::string_view text) {
    const double amount = parse_real(text);
    if (amount < 0) throw InputError("give a number from 0 up");
    return amount;
}

// Every run is reported, unless it follows the last report within `interval`.
auto progress_every(Duration interval) {
    return [interval, next = std::chrono::steady_clock::time_point{}](
               const char* stage, std::size_t done, std::size_t total) mutable {
        set_progress(stage, done, total);
        const auto now = std::chrono::steady_clock::now();
        if (now < next) return;
        next = now + interval;
        inform(fmt::format("{} of {} {} done", done, total, stage));
    };
}

}

ExitStatus advise_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend advise",
        .operand = "CONF",
        .purpose = "Names what limits a workload on a modelled machine, and ranks the remedies.\n"
                   "CONF is a file of settings, in postgresql.conf's syntax.",
        .examples =
            "  pgcontend advise --machine epyc-96c -c 224 -M prepared --set design=pg17 \\\n"
            "      --set workload=star --set single_client_tps=21610\n"
            "  pgcontend advise app.workload.conf --machine intel:vcpus=64 -c 200 -R 40000\n",
    });
    add_run_options(line);
    line.add_value("observed-tps", "TPS", "the real server's rate");
    line.add_value("observed-active", "N", "its average number of active sessions");
    line.add_value("observed-waiting", "SHARE", "the share of those with a wait event: 0.6 or 60%");
    line.add_flag("unreleased", "also try designs that no PostgreSQL release has");
    line.add_value("progress,P", "SECONDS", "the least time between progress lines (default: 2)");
    line.add_flag("json", "print a JSON object for each number of clients");
    if (!line.parse(arguments)) return exit_done;

    const auto machine = line.value("machine");
    if (!machine)
        throw InputError("advise needs a machine to model; add one such as --machine "
                         "intel:vcpus=64. \"pgcontend machines\" lists them, and \"pgcontend "
                         "calibrate\" describes this host");
    Question question;
    question.machine = load_machine(*machine);
    question.managed = is_managed_instance(*machine);
    question.observed.tps = line.value("observed-tps", parse_amount);
    question.observed.active_sessions = line.value("observed-active", parse_amount);
    question.observed.waiting_share = line.value("observed-waiting", parse_share);
    question.unreleased = line.has("unreleased");
    question.on_progress =
        progress_every(line.interval("progress").value_or(std::chrono::seconds(2)));

    const char* separator = "";
    for (const Settings& settings : settings_of_runs(line)) {
        question.settings = settings;
        const Advice advice = advise(question);
        print(line.has("json") ? render_json(advice)
                               : std::exchange(separator, "\n") + render_text(advice));
    }
    return exit_done;
}

}
