#include "pgcontend/study/diagnose.hpp"

#include "commands.hpp"
#include "common/command_line.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/engine/model/instance.hpp"
#include "pgcontend/server/watch.hpp"
#include "pgcontend/study/report.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace pgcontend {
namespace {

Duration parse_watch_time(const std::string& text) {
    const Duration time = parse_duration(text, std::chrono::seconds(1));
    if (time < std::chrono::seconds(1) || time > std::chrono::hours(1))
        throw InputError("give a time from 1s to 1h");
    return time;
}

double parse_growth(const std::string& text) {
    const double growth = parse_real(text);
    if (growth < 0.1 || growth > 100) throw InputError("give a factor from 0.1 to 100, such as 3");
    return growth;
}

// A bare word may be a database too, and is taken for one unless it is a folder with samples.
bool names_folder(const std::string& source) {
    if (std::error_code ignored; std::filesystem::exists(source + "/samples.json", ignored))
        return !source.empty();
    return source.find('/') != source.npos && source.find('=') == source.npos &&
           source.find("://") == source.npos;
}

observe::Recording watch_server(const CommandLine& line, const std::string& connection) {
    server::Watch watch;
    watch.target.connection = connection;
    watch.time = line.value("time", parse_watch_time).value_or(watch.time);
    watch.settings = diagnosis::settings_to_record();
    watch.keeps_text = line.has("query-text");
    const auto seconds = [](Duration time) { return static_cast<std::size_t>(to_seconds(time)); };
    watch.on_progress = [&, next = Duration{}](Duration watched) mutable {
        set_progress("seconds watched", seconds(watched), seconds(watch.time));
        if (watched < next) return;
        inform(next == Duration::zero()
                   ? fmt::format("watching for {} s; Ctrl-C ends it early", seconds(watch.time))
                   : fmt::format("{} of {} s watched", seconds(watched), seconds(watch.time)));
        next += std::chrono::seconds(10);
    };
    return server::watch(watch);
}

}

ExitStatus diagnose_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend diagnose",
        .operand = "CONNINFO|DIR",
        .purpose =
            "Watches a real server, names what limits it, and ranks the remedies. CONNINFO is\n"
            "a database, a connection string or a URI, as for psql; its role needs only\n"
            "pg_monitor. DIR is a folder that -o saved, which is analysed again with no server.",
        .examples =
            "  pgcontend diagnose \"host=db dbname=shop\" --machine db.r6g.16xlarge -o shop/\n"
            "  pgcontend diagnose shop/ --machine db.r6g.16xlarge --growth 3\n",
    });
    line.add_value("dbname,d", "CONNINFO", "the connection, in place of the operand");
    line.add_value("time,T", "SECONDS", "how long to watch (30)");
    line.add_value("machine", "NAME", "the server's machine: a cloud instance, or as for run");
    line.add_value("growth", "FACTOR", "also say what that many times the traffic would do");
    line.add_value("output,o", "DIR", "save the samples, the workload, the JSON and a page there");
    line.add_flag("query-text", "keep an example of each statement, with its values");
    line.add_flag("json", "print the diagnosis as JSON");
    if (!line.parse(arguments)) return exit_done;
    if (line.has("dbname") && line.operand())
        throw InputError("give the connection once: with -d, or without");

    diagnosis::Request request;
    if (const auto machine = line.value("machine")) {
        request.machine = load_machine(*machine);
        request.is_managed = is_managed_instance(*machine);
    }
    request.growth = line.value("growth", parse_growth);
    request.on_progress = set_progress;
    const std::optional<diagnosis::Folder> output(line.value("output"));
    if (output) output->check_writable();

    const std::string source = line.value("dbname").value_or(line.operand().value_or(""));
    const bool is_saved = !line.has("dbname") && names_folder(source);
    if (is_saved && (line.has("time") || line.has("query-text")))
        throw InputError(source + " is a saved folder, and -T and --query-text are for a server; "
                                  "leave them out, or connect with -d");
    const observe::Recording recording =
        is_saved ? diagnosis::Folder(source).read() : watch_server(line, source);
    if (output) output->save(recording);

    const diagnosis::Diagnosis result = diagnosis::diagnose(recording, request);
    print(line.has("json") ? result.json : report::render_diagnosis_text(result.json));
    if (output) {
        output->save(result, warn);
        inform("the page is " + output->page());
    }
    return exit_done;
}

}
