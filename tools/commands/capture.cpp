#include "pgcontend/study/capture.hpp"

#include "commands.hpp"
#include "common/command_line.hpp"
#include "common/progress.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

namespace pgcontend {
namespace {

void add_options(CommandLine& line) {
    line.add_value("dbname,d", "CONNINFO", "the connection, in place of CONNECTION");
    line.add_value("output,o", "FILE", "write the workload to FILE, and settings to FILE.conf");
    line.add_value("file,f", "SCRIPT[@WEIGHT]", "a pgbench script; may be repeated");
    line.add_value("builtin,b", "NAME[@WEIGHT]", "tpcb-like, simple-update or select-only");
    line.add_value("scale,s", "N", "the scripts' :scale (1, or with -b the database's)");
    line.add_value("define,D", "NAME=VALUE", "a variable for the scripts");
    line.add_value("protocol,M", "MODE", "simple (the default), extended or prepared");
    line.add_flag("statements", "capture the top of the server's pg_stat_statements");
    line.add_value("statements-csv", "CSV", "the same, from a saved pg_stat_statements");
    line.add_value("parameters", "CSV", "sample parameters for those: queryid, $1, $2...");
    line.add_value("top", "N", "how many of those statements (20)");
    line.add_value("locks-csv", "CSV", "import a saved pg_locks, without connecting");
    line.add_value("samples", "N", "the most runs for each measurement (32)");
    line.add_value("replan-share", "F", "the share of prepared executions that replan (0)");
    line.add_flag("round-trips", "replay the round trips too, as CPU time");
    line.add_flag("allow-writes", "run statements that write, and roll them back");
    line.add_flag("anonymise", "replace the names of relations and scripts");
    line.add_value("statement-timeout", "TIME", "cancel a statement after this long (5s)");
    line.add_value("lock-timeout", "TIME", "wait for a lock this long (200ms)");
}

capture::QueryMode parse_mode(const std::string& text) {
    const std::string word = lower_case(text);
    if (word == "simple") return capture::QueryMode::simple;
    if (word == "extended") return capture::QueryMode::extended;
    if (word == "prepared") return capture::QueryMode::prepared;
    throw InputError("give simple, extended or prepared");
}

Duration parse_timeout(const std::string& text) {
    const Duration time = parse_duration(text, std::chrono::milliseconds(1));
    if (time == Duration::zero() || time > std::chrono::hours(1))
        throw InputError("give a time above 0, and up to 1h");
    return time;
}

std::size_t parse_count(const std::string& text) {
    return static_cast<std::size_t>(parse_integer(text, 1, 10'000));
}

capture::Request request_of(const CommandLine& line) {
    capture::Request request;
    const auto read = [&](const char* option, auto& field, auto parse) {
        field = line.value(option, parse).value_or(field);
    };
    if (line.has("dbname") && line.operand())
        throw InputError("give the connection once: with -d, or without");
    request.target.connection = line.value("dbname").value_or(line.operand().value_or(""));
    request.scripts = line.values("file");
    request.builtins = line.values("builtin");
    request.scale = line.value(
        "scale", [](const std::string& text) { return parse_integer(text, 1, INT32_MAX); });
    for (const std::string& definition : line.values("define")) {
        const auto equals = definition.find('=');
        if (equals == 0 || equals == definition.npos) throw InputError("write -D NAME=VALUE");
        request.variables[definition.substr(0, equals)] = definition.substr(equals + 1);
    }
    request.live_statements = line.has("statements");
    request.statements_csv = line.value("statements-csv").value_or("");
    request.parameters_csv = line.value("parameters").value_or("");
    request.locks_csv = line.value("locks-csv").value_or("");
    request.round_trips = line.has("round-trips");
    request.allow_writes = line.has("allow-writes");
    request.anonymise = line.has("anonymise");
    read("protocol", request.mode, parse_mode);
    read("top", request.top, parse_count);
    read("samples", request.samples, parse_count);
    read("replan-share", request.replan_share, parse_share);
    read("statement-timeout", request.target.statement_timeout, parse_timeout);
    read("lock-timeout", request.target.lock_timeout, parse_timeout);
    request.warn = warn;
    request.progress = set_progress;
    return request;
}

}

ExitStatus capture_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend capture",
        .operand = "CONNECTION",
        .purpose = "Records the locks, buffer accesses and times of real queries as a workload "
                   "file. CONNECTION is a database, a connection string or a URI, as for psql.",
        .examples = "  pgcontend capture -d shop -f lookup.sql@9 -f report.sql -o shop.workload\n"
                    "  pgcontend capture shop --statements -o shop.workload\n"
                    "  pgcontend capture --locks-csv conf/pg_locks.csv -o scan.workload\n",
    });
    add_options(line);
    if (!line.parse(arguments)) return exit_done;

    const capture::Request request = request_of(line);
    const auto output = line.value("output");
    if (!output) throw InputError("name the file to write with -o FILE");
    capture::check_destination(*output, request);

    const capture::Capture result = capture::capture(request);
    capture::save(result, *output, request);
    print(fmt::format("{0}wrote {1} and {1}.conf\n", result.report, *output));
    return exit_done;
}

}
