#include "commands.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/study/rehearse/judgement.hpp"
#include "run_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace pgcontend {
namespace {

using rehearse::LongSession;

constexpr std::size_t max_long_sessions = 20;

constexpr std::array sql_options{
    "single-transaction", "retries", "retry-pause", "rate-per-table", "size",       "time-of",
    "work-rate",          "reader",  "writer",      "autovacuum",     "wraparound", "markdown"};

bool names_sql(const std::string& path) {
    std::error_code ignored;
    return lower_case(path).ends_with(".sql") || std::filesystem::is_directory(path, ignored);
}

// A shell's pattern gives --migration several files.
Arguments with_each_file_flagged(const Arguments& arguments) {
    Arguments result;
    for (const std::string& argument : arguments) {
        const bool follows_one =
            (result.size() >= 2 && result[result.size() - 2] == "--migration") ||
            (!result.empty() && result.back().starts_with("--migration="));
        if (follows_one && !argument.starts_with('-') && names_sql(argument))
            result.emplace_back("--migration");
        result.push_back(argument);
    }
    return result;
}

// Calls `use` with the two sides of each NAME=VALUE.
template <class Use>
void for_each_pair(const CommandLine& line, const std::string& option, std::string_view form,
                   const Use& use) {
    for (const std::string& text : line.values(option))
        blaming("--" + option, [&] {
            const std::size_t sign = text.rfind('=');
            if (sign == text.npos || sign == 0)
                throw InputError(fmt::format("{} is not {}", in_quotes(text), form));
            use(std::string(trimmed(text.substr(0, sign))), text.substr(sign + 1));
        });
}

Duration parse_length(std::string_view text) {
    const Duration time = parse_duration(text, std::chrono::seconds(1));
    if (time > std::chrono::hours(24 * 30)) throw InputError("the time may be 30d at most");
    return time;
}

double parse_rate(std::string_view text) {
    const double rate = parse_real(text);
    if (rate < 0.001 || rate > 1e12) throw InputError("the rate must be from 0.001 to 1e12");
    return rate;
}

void add_size(std::vector<rehearse::GivenSize>& sizes, const std::string& table,
              const std::string& value) {
    auto size = std::ranges::find(sizes, table, &rehearse::GivenSize::table);
    if (size == sizes.end()) size = sizes.insert(size, {table, {}, {}});
    if (lower_case(trimmed(value)).ends_with('b'))
        size->bytes = static_cast<double>(parse_bytes(value));
    else
        size->rows = static_cast<double>(parse_integer(value, 0, std::int64_t{1} << 50));
}

void set_work_rate(rehearse::WorkRates& rates, const std::string& kind, const std::string& value) {
    const auto* const found =
        std::ranges::find(rehearse::work_rate_keys, lower_case(kind), &rehearse::WorkRateKey::key);
    if (found == rehearse::work_rate_keys.end())
        throw InputError(in_quotes(kind) + " is no kind of work; use scan, foreign_key, rewrite, "
                                           "index_build, rows or bytes");
    rates.*found->rate = found->key == "bytes"
                             ? std::max(static_cast<double>(parse_bytes(value)), 1.0)
                             : parse_rate(value);
}

rehearse::Request rehearsal_request(const CommandLine& line) {
    rehearse::Request request{*line.value("schema"), line.values("migration"),
                              line.has("single-transaction")};
    request.retries = static_cast<std::uint32_t>(line.integer("retries", 0, 10'000).value_or(0));
    request.retry_pause = line.value("retry-pause", parse_length).value_or(request.retry_pause);
    request.rate_per_table = line.value("rate-per-table", parse_rate).value_or(0);
    if (request.rate_per_table > 0 && (line.has("workload") || line.has("rate")))
        throw InputError("--rate-per-table is the whole traffic; leave out --workload and -R");
    for (std::size_t kind = 0; kind < rehearse::long_session_names.size(); ++kind)
        for_each_pair(line, rehearse::long_session_names[kind], "TABLE=TIME",
                      [&](const std::string& table, const std::string& time) {
                          if (request.sessions.size() == max_long_sessions)
                              throw InputError("at most 20 sessions may be put in the way");
                          request.sessions.push_back(
                              {static_cast<LongSession::Kind>(kind), table, parse_length(time)});
                      });
    for_each_pair(
        line, "size", "TABLE=ROWS or TABLE=40GB",
        [&](const auto& table, const auto& size) { add_size(request.sizes, table, size); });
    for_each_pair(line, "work-rate", "KIND=RATE", [&](const auto& kind, const auto& rate) {
        set_work_rate(request.rates, kind, rate);
    });
    for_each_pair(
        line, "time-of", "[FILE:]LINE=TIME", [&](const std::string& place, const auto& time) {
            const std::size_t colon = place.rfind(':');
            request.times.push_back(
                {colon == place.npos ? "" : place.substr(0, colon),
                 static_cast<std::size_t>(parse_integer(place.substr(colon + 1), 1, INT32_MAX)),
                 parse_length(time)});
        });
    request.max_stall = line.value("max-stall", parse_length);
    if (const auto machine = line.value("machine")) request.machine = load_machine(*machine);
    return request;
}

ExitStatus rehearse_sql(const CommandLine& line) {
    if (line.has("json") && line.has("markdown"))
        throw InputError("choose one of --json and --markdown");
    const rehearse::Request request = rehearsal_request(line);
    const auto judgements = rehearse::judge(settings_of_runs(line), request);
    for (const rehearse::Judgement& judgement : judgements) {
        if (line.has("json"))
            print(render_json(judgement, line.value("machine")));
        else
            print((&judgement == &judgements.front() ? "" : "\n") +
                  (line.has("markdown") ? render_markdown(judgement) : render_text(judgement)));
        if (!judgement.unknown_sizes.empty()) throw InputError(question_about_sizes(judgement));
    }
    return std::ranges::any_of(judgements, &rehearse::Judgement::fails_the_gate) ? exit_failed
                                                                                 : exit_done;
}

ExitStatus rehearse_locks(const CommandLine& line, const std::string& file) {
    if (names_sql(file))
        throw InputError("a migration in SQL needs the schema that it changes; add --schema FILE, "
                         "with the output of pg_dump --schema-only");
    for (const char* const option : sql_options)
        if (line.has(option))
            throw InputError(fmt::format("--{} is for a migration in SQL, with --schema", option));
    const auto max_stall = line.value("max-stall", parse_length);
    const std::vector<Line> lines = read_lines(file);
    const auto machine = line.value("machine");
    const auto modelled = machine ? std::optional(load_machine(*machine)) : std::nullopt;
    const std::vector<Settings> runs = with_room_for_upper_bounds(settings_of_runs(line));
    ExitStatus status = exit_done;
    for (const Settings& settings : runs) {
        const rehearse::Timeline timeline = rehearse::run(
            settings,
            rehearse::parse_migration(lines, file, load_workload(settings), settings.release),
            modelled);
        if (line.has("json"))
            print(render_json(timeline, {settings, file, machine}));
        else
            print((&settings == &runs.front() ? "" : "\n") + render_text(timeline));
        if (max_stall && !timeline.passes(*max_stall)) status = exit_failed;
    }
    return status;
}

}

ExitStatus rehearse_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend rehearse",
        .operand = "CONF",
        .purpose =
            "Shows whom a migration would stall, and for how long. Its SQL runs on a private,\n"
            "throwaway PostgreSQL server, with your rights on this host, and its locks are then\n"
            "taken under modelled traffic. CONF and the options describe the traffic, as for\n"
            "\"pgcontend run\", but there is no warm-up or -t.",
        .examples = "  pgcontend rehearse --workload conf/migrations/shop.workload \\\n"
                    "      --schema conf/migrations/shop.sql \\\n"
                    "      --migration conf/migrations/V2__add_referrer.sql\n"
                    "  pgcontend rehearse -c 100 -R 2000 \\\n"
                    "      --migration conf/migrations/add-column.migration\n",
    });
    line.add_value("migration", "FILE",
                   "the migration: .sql files, a folder of them, or a list of locks");
    line.add_value("schema", "FILE", "what the SQL changes, from pg_dump --schema-only");
    line.add_value("max-stall", "TIME", "exit with 1 if a stall is longer, or the migration fails");
    line.add_flag("single-transaction", "run all the files in one, as psql -1 does");
    line.add_value("retries", "N", "run a transaction again after a timeout or a deadlock");
    line.add_value("retry-pause", "TIME", "the pause before a retry (1s)");
    line.add_value("reader", "TABLE=TIME", "a query that begins just ahead of the migration");
    line.add_value("writer", "TABLE=TIME", "the same, for a transaction that has written");
    line.add_value("autovacuum", "TABLE=TIME", "the same, for an autovacuum, which yields");
    line.add_value("wraparound", "TABLE=TIME", "the same, for one that prevents wraparound");
    line.add_value("size", "TABLE=SIZE", "production's rows, or its bytes with a unit");
    line.add_value("time-of", "LINE=TIME", "how long the statement on [FILE:]LINE takes");
    line.add_value("work-rate", "KIND=RATE",
                   "rows a second of scan, foreign_key, rewrite, index_build or rows; or bytes");
    line.add_value("rate-per-table", "TPS", "with no workload: reads and writes of each table");
    add_run_options(line);
    line.add_flag("json", "print a JSON object for each rehearsal");
    line.add_flag("markdown", "print a comment for a pull request");
    if (!line.parse(with_each_file_flagged(arguments))) return exit_done;
    const auto file = line.value("migration");
    if (!file) throw InputError("name the migration with --migration FILE");
    if (!line.has("schema")) return rehearse_locks(line, *file);
    if (file->ends_with(".migration"))
        throw InputError("--schema is for a migration in SQL; leave it out for a list of locks");
    return rehearse_sql(line);
}

}
