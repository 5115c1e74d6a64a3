// Which passes a capture makes over each script, and how their times are put together.

#include "median.hpp"
#include "pg_stat_statements.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/server/index_facts.hpp"
#include "pgcontend/server/interrupts.hpp"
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

std::set<Oid> scanned_by(const std::vector<ObservedScript>& scripts) {
    std::set<Oid> scanned;
    for (const ObservedScript& script : scripts)
        for (const Variant& variant : script.variants)
            for (const Execution& sample : variant.samples)
                for (const Effect& effect : sample)
                    for (const auto& [oid, access] : effect.accesses)
                        if (access.scans > 0) scanned.insert(oid);
    return scanned;
}

class Observer {
public:
    Observer(Connection& connection, const Request& request)
        : request_(request), connection_(connection) {
        Sandbox sandbox(connection_, false);
        const auto setting = [&](const char* name) {
            return connection_.ask("SELECT pg_catalog.current_setting($1, true)", {name})
                .text(0, 0);
        };
        for (const char* name : copied_settings)
            seen_.server_settings[name] = setting(name);
        seen_.server_settings["server_version_num"] = setting("server_version_num");
        seen_.counts_accesses = setting("track_counts") == "on";
        is_serializable_ = setting("default_transaction_isolation") == "serializable";
        seen_.source = fmt::format("captured from PostgreSQL {}", connection_.release());

        measure_overheads(sandbox);
    }

    Statements live_statements() {
        Sandbox sandbox(connection_, false);
        sandbox.read_catalogs();
        const Rows schema = connection_.ask("SELECT extnamespace::regnamespace FROM pg_extension "
                                            "WHERE extname = 'pg_stat_statements'");
        if (schema.size() == 0)
            throw InputError("this database does not have the extension pg_stat_statements; give "
                             "a script with -f, or a CSV with --statements-csv");
        const Rows rows = connection_.ask(fmt::format(
            "SELECT queryid, query, calls, total_exec_time, total_plan_time, plans, "
            "current_setting('pg_stat_statements.track_utility')::bool, dealloc > 0 "
            "FROM {0}.pg_stat_statements, {0}.pg_stat_statements_info WHERE toplevel "
            "AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())",
            schema.text(0, 0)));
        Statements statements;
        for (int row = 0; row < rows.size(); ++row) {
            statements.rows.push_back({rows.text(row, 0), rows.text(row, 1), rows.real(row, 2),
                                       rows.real(row, 3), rows.real(row, 4), rows.real(row, 5)});
            statements.tracks_utility = rows.flag(row, 6);
            statements.has_evicted = rows.flag(row, 7);
        }
        return statements;
    }

    void observe(const Script& script) {
        Probe probe(connection_, request_, script, seen_.catalog);
        ObservedScript result;
        result.name = script.name;
        result.weight = script.weight;
        if (probe.is_blind()) {
            warm_up(probe, Planning::generic);
            result.variants = {measure(probe, PlanKind::unknown, Planning::generic, true)};
        } else if (request_.mode == QueryMode::prepared) {
            observe_prepared(probe, result);
        } else {
            warm_up(probe, Planning::unprepared);
            result.variants = {measure(probe, PlanKind::unknown, Planning::unprepared, false)};
        }
        probe.mark_gaps(result);
        result.serializable =
            is_serializable_ || std::ranges::any_of(script.commands, [](const Command& command) {
                return command.kind == Command::Kind::begin && command.mentions("serializable");
            });
        seen_.scripts.push_back(std::move(result));
    }

    Observations finish() {
        Sandbox sandbox(connection_, false);
        sandbox.read_catalogs();
        const auto spare = add_index_facts(connection_, seen_.catalog, scanned_by(seen_.scripts));
        if (seen_.counts_accesses) seen_.statistics_age = statistics_age(connection_);
        try {
            if (!request_.anonymise) add_definitions(connection_, seen_.catalog, spare);
        } catch (const ServerError& error) {
            request_.warn(fmt::format("no index definitions were read, so none will be offered for "
                                      "dropping: {}",
                                      error.what()));
        }
        return std::move(seen_);
    }

private:
    // For safety's sake we send simple queries by the extended protocol, and prepared ones by
    // EXECUTE. Both cost more than a client's own way, by the same for any statement.
    void measure_overheads(Sandbox& sandbox) {
        const auto time = [&](const std::string& sql) {
            const auto start = Clock::now();
            connection_.run(sql);
            return Clock::now() - start;
        };
        std::string ours = Connection::trivial_query(request_.mode);
        if (request_.mode == QueryMode::prepared)
            ours = fmt::format("EXECUTE {}('1')", sandbox.prepare(ours));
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
        Variant generic = measure(probe, PlanKind::generic,
                                  settles ? Planning::server_choice : Planning::generic, false);
        Variant planned = measure(probe, PlanKind::custom, Planning::custom, false);
        Variant replanned = measure(probe, PlanKind::replanned, Planning::generic, true);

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
    Variant measure(Probe& probe, PlanKind plan, Planning planning, bool afresh) {
        const auto repeat = [&](Pass pass) {
            std::vector<Execution> runs;
            const auto deadline = Clock::now() + time_for_each_pass;
            do {
                if (afresh) probe.run(Pass::prepare, planning);
                runs.push_back(probe.run(pass, planning));
            } while (runs.size() < request_.samples && Clock::now() < deadline);
            return runs;
        };
        Variant variant{plan, 1, repeat(Pass::locks)};
        const auto clocked = repeat(Pass::clock);
        const auto explained = repeat(Pass::explain);

        for (std::size_t command = 0; command < clocked[0].size(); ++command) {
            Times times{median_time(explained, command, &Times::planning),
                        median_time(explained, command, &Times::execution)};
            const Duration inside = times.planning + times.execution;
            // BEGIN and END are never sent, so their times hold no round trip.
            const Duration whole = median_time(clocked, command, &Times::other) -
                                   (probe.sends(command) ? seen_.round_trip + detour_ : Duration{});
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
    Connection& connection_;
    Observations seen_;
    Duration detour_{};
    bool is_serializable_ = false;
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
    Ledger ledger;
    std::vector<Script> imported;
    if (!request.statements_csv.empty())
        imported = ledger.top_scripts(read_statements(request), request);

    Connection connection(request.target);
    const server::HeldInterrupts held;
    Observer observer(connection, request);
    if (request.live_statements) imported = ledger.top_scripts(observer.live_statements(), request);
    for (std::size_t done = 0; const Script& script : scripts) {
        request.progress("scripts", done++, scripts.size());
        observer.observe(script);
    }
    for (std::size_t done = 0; const Script& script : imported) {
        request.progress("statements", done++, imported.size());
        const auto leave_out = [&](const std::exception& error) {
            request.warn(fmt::format("left out {}", error.what()));
            ledger.leave_out(script);
        };
        // A server that is gone for good is not this statement's fault, and ends the capture.
        connection.recover();
        try {
            observer.observe(script);
            ledger.capture(script);
        } catch (const ServerError& error) {
            leave_out(error);
        } catch (const InputError& error) {
            leave_out(error);
        }
    }

    Observations seen = observer.finish();
    seen.coverage = imported.empty() ? Coverage{1, 1, {}} : ledger.coverage();
    server::check_for_interrupts();
    return seen;
}

}
