// Which passes a capture makes over each script, and how their times are put together.

#include "../capture_marks.hpp"
#include "median.hpp"
#include "pg_stat_statements.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pgcontend::capture {
namespace {

using Clock = std::chrono::steady_clock;

// Five custom plans, the making of the generic one, and the plan that the server settles on.
constexpr int executions_shown = 7;
// A slow statement gets fewer samples.
constexpr auto time_for_each_pass = std::chrono::seconds(1);

Duration median_time(const std::vector<Execution>& runs, std::size_t command,
                     Duration Times::*part) {
    std::vector<Duration> times;
    for (const Execution& run : runs)
        times.push_back(run[command].times.*part);
    return median(std::move(times));
}

class Observer {
public:
    explicit Observer(const Request& request) : request_(request), connection_(request.connection) {
        Sandbox sandbox(connection_, request_, false);
        const auto copy = [&](const char* name) {
            seen_.server_settings[name] =
                connection_.ask("SELECT pg_catalog.current_setting($1)", {name}).text(0, 0);
        };
        std::ranges::for_each(copied_settings, copy);
        copy("server_version_num");
        seen_.source = fmt::format("captured from PostgreSQL {}", connection_.release());

        measure_overheads(sandbox);
    }

    std::vector<StatementRow> live_statements() {
        const Sandbox sandbox(connection_, request_, false);
        connection_.run("SET LOCAL search_path = pg_catalog");
        const Rows schema = connection_.ask("SELECT extnamespace::regnamespace FROM pg_extension "
                                            "WHERE extname = 'pg_stat_statements'");
        if (schema.size() == 0)
            throw InputError("this database does not have the extension pg_stat_statements; give "
                             "a script with -f, or a CSV with --statements-csv");
        const Rows rows = connection_.ask(fmt::format(
            "SELECT queryid, query, calls, (mean_exec_time * 1e6)::bigint "
            "FROM {}.pg_stat_statements WHERE toplevel AND queryid IS NOT NULL "
            "AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())",
            schema.text(0, 0)));
        std::vector<StatementRow> statements;
        for (int row = 0; row < rows.size(); ++row)
            if (!rows.text(row, 1).ends_with(own_query_mark))
                statements.push_back({rows.text(row, 0), rows.text(row, 1),
                                      static_cast<double>(rows.number(row, 2)),
                                      static_cast<double>(rows.number(row, 3)) / 1e6});
        return statements;
    }

    void observe(const Script& script) {
        Probe probe(connection_, request_, script, seen_.catalog);
        ObservedScript result;
        result.name = script.name;
        result.weight = script.weight;
        result.upper_bound = probe.is_blind();
        if (probe.is_blind()) {
            warm_up(probe, Planning::generic);
            result.variants = {measure(probe, "", Planning::generic, true)};
        } else if (request_.mode == QueryMode::prepared) {
            observe_prepared(probe, result);
        } else {
            warm_up(probe, Planning::unprepared);
            result.variants = {measure(probe, "", Planning::unprepared, false)};
        }
        result.incomplete = probe.is_incomplete();
        seen_.scripts.push_back(std::move(result));
    }

    Observations finish() { return std::move(seen_); }

private:
    // For safety's sake we send simple queries by the extended protocol, and prepared ones by
    // EXECUTE. Both cost more than a client's own way, by the same for any statement.
    void measure_overheads(Sandbox& sandbox) {
        const auto time = [&](const std::string& sql) {
            const auto start = Clock::now();
            connection_.run(sql);
            return Clock::now() - start;
        };
        const std::string ours =
            request_.mode == QueryMode::prepared
                ? fmt::format("EXECUTE {}('1')",
                              sandbox.prepare(std::string("SELECT $1::int") + own_query_mark))
                : fmt::format("SELECT 1{}", own_query_mark);
        std::vector<Duration> trips, detours;
        const auto deadline = Clock::now() + time_for_each_pass;
        do {
            trips.push_back(time(""));
            detours.push_back(request_.mode == QueryMode::extended
                                  ? Duration{}
                                  : time(ours) - connection_.time_trivial_query(request_.mode));
        } while (trips.size() < 101 && Clock::now() < deadline);
        seen_.round_trip = median(std::move(trips));
        detour_ = std::max(median(std::move(detours)), Duration{});
    }

    // Fills the server's caches and our catalog, and finds the statements that write.
    static void warm_up(Probe& probe, Planning planning) {
        if (planning != Planning::unprepared) probe.run(Pass::prepare, planning);
        probe.run(Pass::locks, planning);
    }

    void observe_prepared(Probe& probe, ObservedScript& result) {
        warm_up(probe, Planning::unprepared);
        probe.run(Pass::prepare, Planning::server_choice);
        for (int execution = 0; execution < executions_shown; ++execution)
            result.first_executions.push_back(
                count_locks(probe.run(Pass::locks, Planning::server_choice)));

        const bool settles = probe.has_used_generic_plan();
        if (!settles) probe.run(Pass::locks, Planning::generic);
        Variant generic = measure(probe, capture_marks::generic,
                                  settles ? Planning::server_choice : Planning::generic, false);
        Variant planned = measure(probe, capture_marks::planned, Planning::custom, false);
        Variant replanned = measure(probe, capture_marks::replanned, Planning::generic, true);

        // Checking a cached plan is not planning, which preparing would save.
        for (Execution& sample : generic.samples)
            for (std::size_t command = 0; command < sample.size(); ++command) {
                Effect& effect = sample[command];
                if (settles && probe.is_still_custom(command)) continue;
                effect.cached_plan = std::exchange(effect.planned, false);
                effect.times.other += std::exchange(effect.times.planning, {});
            }
        replanned.share = request_.replan_share;
        generic.share = settles ? 1 - replanned.share : 0;
        planned.share = settles ? 0 : 1 - replanned.share;
        result.variants = {std::move(planned), std::move(generic), std::move(replanned)};
    }

    // `afresh` prepares anew for each run, so that the generic plan is made again.
    Variant measure(Probe& probe, std::string_view suffix, Planning planning, bool afresh) {
        const auto repeat = [&](Pass pass) {
            std::vector<Execution> runs;
            const auto deadline = Clock::now() + time_for_each_pass;
            do {
                if (afresh) probe.run(Pass::prepare, planning);
                runs.push_back(probe.run(pass, planning));
            } while (runs.size() < request_.samples && Clock::now() < deadline);
            return runs;
        };
        Variant variant{std::string(suffix), 1, repeat(Pass::locks)};
        const auto clocked = repeat(Pass::clock);
        const auto explained = repeat(Pass::explain);

        for (std::size_t command = 0; command < clocked[0].size(); ++command) {
            Times times{median_time(explained, command, &Times::planning),
                        median_time(explained, command, &Times::execution)};
            const Duration inside = times.planning + times.execution;
            const Duration whole =
                median_time(clocked, command, &Times::other) - seen_.round_trip - detour_;
            // A statement that was only planned has no time on the client's clock.
            const bool ran = !probe.only_explains(command);
            if (ran && whole > inside) {
                times.other = whole - inside;
            } else if (ran && whole > Duration::zero()) {
                // EXPLAIN's instruments cost the difference, unless a round trip was misjudged.
                constexpr double least_scale = 0.5;
                const double scale = std::max(to_seconds(whole) / to_seconds(inside), least_scale);
                times.planning = from_seconds(to_seconds(times.planning) * scale);
                times.execution = from_seconds(to_seconds(times.execution) * scale);
            }
            for (Execution& sample : variant.samples)
                sample[command].times = times;
        }
        return variant;
    }

    const Request& request_;
    Connection connection_;
    Observations seen_;
    Duration detour_{};
};

// A read-only transaction would let LOCK TABLE through, whatever its mode.
void check_allowed(const Script& script, const Request& request) {
    for (const Command& command : script.commands)
        if (command.kind == Command::Kind::sql && !request.allow_writes &&
            !command.can_be_planned() && command.word != "set" && command.word != "show")
            throw InputError(fmt::format(
                "{}: a statement that begins with {} may write or block others, and has no plan to "
                "look at instead; --allow-writes runs it, and -- before a title makes it a comment",
                command.place, in_quotes(command.word)));
}

}

Observations observe_server(const Request& request) {
    std::vector<Script> scripts;
    for (const std::string& path : request.scripts)
        check_allowed(scripts.emplace_back(read_script(path)), request);
    const auto add = [&](std::vector<StatementRow> rows) {
        std::ranges::move(top_statements(std::move(rows), request), std::back_inserter(scripts));
    };
    if (!request.statements_csv.empty()) add(read_statements(request));

    Observer observer(request);
    if (request.live_statements) add(observer.live_statements());
    for (const Script& script : scripts) {
        try {
            observer.observe(script);
        } catch (const ServerError& error) {
            // Class 42: a normalised text need not be valid SQL, or its tables ours to read.
            if (!script.imported || !error.sqlstate.starts_with("42")) throw;
            request.warn(fmt::format("left out {}", error.what()));
        }
    }
    return observer.finish();
}

}
