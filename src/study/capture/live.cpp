// Which passes a capture makes over each script, and how their times are put together.

#include "median.hpp"
#include "observation.hpp"
#include "paths.hpp"
#include "pg_stat_statements.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/server/index_facts.hpp"
#include "pgcontend/server/interrupts.hpp"
#include "pgcontend/server/parameter_types.hpp"
#include "pgcontend/sql/normalized.hpp"
#include "row_survey.hpp"
#include "steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace pgcontend::capture {
namespace {

using server::Connection, server::Pass, server::Planning, server::Probe, server::Sandbox,
    server::ServerError;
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

// Checking a cached plan is not planning, which preparing would save.
template <class Test>
void mark_cached_plans(Variant& variant, Test is_cached) {
    for (Execution& sample : variant.samples)
        for (std::size_t command = 0; command < sample.size(); ++command) {
            if (!is_cached(command)) continue;
            Effect& effect = sample[command];
            effect.cached_plan = std::exchange(effect.planned, false);
            effect.times.other += std::exchange(effect.times.planning, {});
        }
}

// The relations that some of these runs lock, and others do not.
std::size_t count_varying_relations(const std::vector<Execution>& runs) {
    std::map<Oid, std::set<const Execution*>> lockers;
    for (const Execution& run : runs)
        for (const Effect& effect : run)
            for (const HeldLock& lock : effect.taken)
                if (lock.type == LockTagType::relation) lockers[lock.oid].insert(&run);
    return std::ranges::count_if(
        lockers, [&](const auto& entry) { return entry.second.size() < runs.size(); });
}

bool may_lock_rows(const Variant& variant) {
    for (const Execution& sample : variant.samples)
        for (const Effect& effect : sample)
            for (const HeldLock& lock : effect.taken)
                if (lock.type == LockTagType::relation && lock.oid >= first_user_oid &&
                    (lock.mode == LockMode::row_share || lock.mode == LockMode::row_exclusive))
                    return true;
    return false;
}

bool sets(const sql::Command& command, std::string_view setting) {
    return (command.word == "set" || command.mentions("set_config")) && command.mentions(setting);
}

// A replay has one synchronous_commit for all of its transactions.
bool all_commit_asynchronously(const std::vector<ObservedScript>& scripts) {
    return std::ranges::any_of(scripts, &ObservedScript::commits_asynchronously) &&
           std::ranges::all_of(scripts, [](const ObservedScript& script) {
               return script.commits_asynchronously || script.rows.uses.empty();
           });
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
        for (const char* name : copied_settings)
            seen_.server_settings[name] = setting(sandbox, name);
        seen_.server_settings["server_version_num"] = setting(sandbox, "server_version_num");
        seen_.counts_accesses = setting(sandbox, "track_counts") == "on";
        isolation_ = setting(sandbox, "default_transaction_isolation");
        // A server that does not sync does not wait for others to join a flush either.
        if (setting(sandbox, "fsync") == "off") seen_.server_settings["commit_delay"] = "0";
        seen_.source = fmt::format("captured from PostgreSQL {}", connection_.release());

        measure_overheads(sandbox);
        // These come first, or the write rates would count the capture's own runs.
        if (!request_.anonymise) seen_.sizes = table_sizes(sandbox);
    }

    Statements live_statements() {
        Sandbox sandbox(connection_, false);
        if (auto statements = pg_stat_statements(sandbox)) return std::move(*statements);
        throw InputError("this database does not have the extension pg_stat_statements; give a "
                         "script with -f, or a CSV with --statements-csv");
    }

    // pgbench's own scripts need the scale of its tables, which then holds for the others too.
    void detect_scale() {
        Sandbox sandbox(connection_, false);
        try {
            scale_ = static_cast<std::int64_t>(
                connection_.ask("SELECT count(*) FROM pgbench_branches").number(0, 0));
        } catch (const ServerError& error) {
            throw InputError(fmt::format("-b needs the tables of pgbench -i: {}", error.what()));
        }
        if (request_.scale && request_.scale != scale_)
            request_.warn(
                fmt::format("-s is ignored, since pgbench_branches has scale {}", scale_));
    }

    void observe(Script script) {
        if (script.imported) restore_types(script);
        const Probe::Options options{.is_blind = script.imported && script.samples.empty(),
                                     .is_always_planned = script.is_always_planned};
        // Each has a sandbox of its own, so that no transaction stays open for long.
        const auto with_probe = [&](const auto& use) {
            Sandbox sandbox(connection_, request_.allow_writes);
            Probe probe(sandbox, script.commands, seen_.catalog, options);
            return use(probe);
        };
        Survey found = needs_server_to_branch(script) ? with_probe([&](Probe& probe) {
            return survey(script, client_for(script), &probe);
        })
                                                      : survey(script, client_for(script), nullptr);

        std::vector<ObservedScript> results;
        for (std::size_t number = 1; PathRunner & path : found.paths) {
            ObservedScript result;
            result.name = found.paths.size() == 1
                              ? script.name
                              : fmt::format("{} path {}", script.name, number++);
            result.weight = script.weight * std::round(path.share * 1e4) / 1e4;
            result.blind = options.is_blind;
            try {
                with_probe([&](Probe& probe) {
                    observe_path({probe, path}, result);
                    const Variant& variant = result.variants[0];
                    if (may_lock_rows(variant))
                        result.rows =
                            pattern_of(survey_rows(script, path, probe, typical_sample(variant)),
                                       seen_.catalog);
                });
                if (request_.mode != QueryMode::prepared && !result.blind)
                    with_probe([&](Probe& probe) { add_prepared_twin(probe, path, result); });
                results.push_back(std::move(result));
            } catch (const PathRunner::Lost&) {
                found.is_incomplete = true;
            }
        }
        if (results.empty())
            throw InputError(script.name + ": no two runs take the same branches; give a script "
                                           "for each case");
        results[0].lacks_paths = found.is_incomplete;
        for (ObservedScript& result : results) {
            add_what_is_known(script, result);
            seen_.scripts.push_back(std::move(result));
        }
    }

    Observations finish() {
        Sandbox sandbox(connection_, false);
        sandbox.read_catalogs();
        const auto spare = add_index_facts(connection_, seen_.catalog, scanned_by(seen_.scripts));
        if (seen_.counts_accesses) seen_.statistics_age = statistics_age(connection_);
        if (all_commit_asynchronously(seen_.scripts))
            seen_.server_settings["synchronous_commit"] = "off";
        if (const auto time = flush_time(sandbox))
            seen_.server_settings["commit_flush_time"] = format_duration(*time);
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
        const std::string execute = fmt::format(
            "EXECUTE {}('1')", sandbox.prepare(Connection::trivial_query(QueryMode::prepared)));
        std::vector<Duration> trips, simple, prepared;
        const auto deadline = Clock::now() + time_for_each_pass;
        do {
            trips.push_back(time(""));
            simple.push_back(time(Connection::trivial_query(QueryMode::simple)) -
                             connection_.time_trivial_query(QueryMode::simple));
            prepared.push_back(time(execute) - connection_.time_trivial_query(QueryMode::prepared));
        } while (trips.size() < 101 && Clock::now() < deadline);
        seen_.round_trip = median(std::move(trips));
        seen_.lacks_network_time =
            !request_.round_trips && seen_.round_trip >= std::chrono::microseconds(100) &&
            connection_.ask("SELECT pg_catalog.inet_server_addr() IS NOT NULL").flag(0, 0);
        prepared_detour_ = std::max(median(std::move(prepared)), Duration{});
        if (request_.mode == QueryMode::simple)
            unprepared_detour_ = std::max(median(std::move(simple)), Duration{});
    }

    void restore_types(Script& script) {
        Sandbox sandbox(connection_, false);
        sql::Command& command = script.commands[0];
        command = sql::read_normalized(with_parameter_types(sandbox, command.text, script.samples),
                                       command.place)
                      .command;
        command.text += server::own_query_mark;
    }

    sql::Client client_for(const Script& script) const {
        sql::Variables variables(request_.variables.begin(), request_.variables.end());
        variables.emplace("scale", scale_);
        if (!script.imported) return {script.commands, request_.mode, std::move(variables)};
        for (const sql::Placeholder& placeholder : script.commands[0].placeholders)
            variables[placeholder.name] = {};
        return {script.commands, QueryMode::extended, std::move(variables)};
    }

    // What the script's text or its source says, and the probe cannot see.
    void add_what_is_known(const Script& script, ObservedScript& result) const {
        const auto may_run_at = [&](std::string_view level) {
            return isolation_ == level ||
                   std::ranges::any_of(script.commands, [&](const sql::Command& command) {
                       return sql::is_among(command.word, {"begin", "start", "set"}) &&
                              command.mentions(level);
                   });
        };
        result.serializable = may_run_at("serializable");
        result.repeatable_read = may_run_at("repeatable read");
        result.has_short_list = script.has_squashed_list && !result.blind;
        const auto has = [&](const auto& test) {
            return std::ranges::any_of(script.commands, test);
        };
        result.commits_asynchronously = has([](const sql::Command& command) {
            return sets(command, "synchronous_commit") &&
                   (command.mentions("off") || command.mentions("false"));
        });
        result.rolls_back = has([](const sql::Command& command) {
            return command.kind == sql::Command::Kind::rollback;
        });
        result.sets_timeouts = has([](const sql::Command& command) {
            return sets(command, "lock_timeout") || sets(command, "statement_timeout");
        });
        if (!script.imported) return;
        for (Variant& variant : result.variants)
            for (Execution& sample : variant.samples) {
                Effect& effect = sample[0];
                if (effect.only_planned) effect.times.execution = script.mean_execution;
                // A lone statement's session locks are released by some other statement.
                std::ranges::copy_if(
                    effect.taken, std::back_inserter(effect.released),
                    [](const HeldLock& lock) { return lock.scope == LockScope::session; });
            }
    }

    struct Runner {
        Probe& probe;
        PathRunner& path;

        Execution operator()(Pass pass, Planning planning) const {
            return path.run(probe, pass, planning);
        }
    };

    void observe_path(Runner run, ObservedScript& result) {
        const Planning planning = result.blind ? Planning::generic : Planning::unprepared;
        // This fills the server's caches and our catalog, and finds the statements that write.
        run(Pass::locks, planning);
        if (request_.mode == QueryMode::prepared && !result.blind)
            observe_prepared(run, result);
        else
            result.variants = {measure(run, PlanKind::unknown, planning, result.blind)};
        result.doubts = run.probe.doubts();
    }

    // Whether preparing would help depends on the plan that the server would settle on, which only
    // it can say. A script that cannot be prepared as it stands gets no twin.
    void add_prepared_twin(Probe& probe, const PathRunner& path, ObservedScript& result) {
        PathRunner prepared = path.prepared();
        const Runner run{probe, prepared};
        try {
            for (int execution = 0; execution < executions_shown; ++execution)
                run(Pass::locks, Planning::server_choice);
            probe.has_used_generic_plan();
            Variant twin = measure(run, PlanKind::prepared, Planning::server_choice, false);
            mark_cached_plans(twin, [&](std::size_t at) { return !probe.is_still_custom(at); });
            twin.share = 0;
            result.variants[0].plan = PlanKind::unprepared;
            result.variants.push_back(std::move(twin));
        } catch (const std::runtime_error&) {
            server::check_for_interrupts();
        }
    }

    void observe_prepared(Runner run, ObservedScript& result) {
        for (int execution = 0; execution < executions_shown; ++execution)
            result.first_executions.push_back(
                count_locks(run(Pass::locks, Planning::server_choice)));
        const bool settles = run.probe.has_used_generic_plan();
        if (!settles) run(Pass::locks, Planning::generic);
        Variant generic = measure(run, PlanKind::generic,
                                  settles ? Planning::server_choice : Planning::generic, false);
        Variant planned = measure(run, PlanKind::custom, Planning::custom, false);
        Variant replanned = measure(run, PlanKind::replanned, Planning::generic, true);
        mark_cached_plans(
            generic, [&](std::size_t at) { return !settles || !run.probe.is_still_custom(at); });
        replanned.share = request_.replan_share;
        generic.share = settles ? 1 - replanned.share : 0;
        planned.share = settles ? 0 : 1 - replanned.share;
        result.variants = {std::move(planned), std::move(generic), std::move(replanned)};
    }

    // A backend's first use of a partition fills its caches, and takes several times as long. This
    // many runs leave few partitions unused.
    void warm_caches(Runner run, Planning planning) const {
        const auto partitions = std::ranges::count_if(seen_.catalog, [&](const Relation& table) {
            return seen_.catalog.is_leaf_partition(table);
        });
        const auto deadline = Clock::now() + 2 * time_for_each_pass;
        for (auto runs = 3 * partitions; runs > 0 && Clock::now() < deadline; --runs)
            run(Pass::clock, planning);
    }

    // `afresh` prepares anew for each run, so that the generic plan is made again.
    Variant measure(Runner run, PlanKind plan, Planning planning, bool afresh) {
        const auto repeat = [&](Pass pass) {
            std::vector<Execution> runs;
            const auto deadline = Clock::now() + time_for_each_pass;
            do {
                if (afresh) run.probe.forget_plans();
                runs.push_back(run(pass, planning));
            } while (runs.size() < request_.samples && Clock::now() < deadline);
            return runs;
        };
        Variant variant{plan, 1, repeat(Pass::locks)};
        if (!afresh && count_varying_relations(variant.samples) > 0) warm_caches(run, planning);
        const auto clocked = repeat(Pass::clock);
        const auto explained = repeat(Pass::explain);

        const Duration detour =
            planning == Planning::unprepared ? unprepared_detour_ : prepared_detour_;
        for (std::size_t command = 0; command < clocked[0].size(); ++command) {
            Times times{median_time(explained, command, &Times::planning),
                        median_time(explained, command, &Times::execution)};
            const Duration inside = times.planning + times.execution;
            // BEGIN and END are never sent, so their times hold no round trip.
            const Duration whole =
                median_time(clocked, command, &Times::other) -
                (clocked[0][command].sent ? seen_.round_trip + detour : Duration{});
            // A statement that was only planned has no time on the client's clock.
            const bool ran = !clocked[0][command].only_planned;
            if (ran && whole > inside) {
                times.other = whole - inside;
            } else if (ran && whole > Duration::zero()) {
                // EXPLAIN's instruments cost the difference, unless a round trip was misjudged.
                constexpr double least_scale = 0.5;
                const double scale = std::max(to_seconds(whole) / to_seconds(inside), least_scale);
                times.planning = from_seconds(to_seconds(times.planning) * scale);
                times.execution = from_seconds(to_seconds(times.execution) * scale);
            }
            // No sleep is shorter than a millisecond. A CALL has no execution time of its own.
            const bool sleeps = ran && whole >= std::chrono::milliseconds(1) &&
                                run.probe.reaches(command, "pg_sleep");
            if (sleeps && inside == Duration::zero()) std::swap(times.execution, times.other);
            for (Execution& sample : variant.samples) {
                sample[command].times = times;
                sample[command].sleeps = sleeps;
            }
        }
        run.path.average_sleeps(variant.samples);
        return variant;
    }

    const Request& request_;
    Connection& connection_;
    Observations seen_;
    std::int64_t scale_ = request_.scale.value_or(1);
    Duration unprepared_detour_{}, prepared_detour_{};
    std::string isolation_; // The server's default.
};

}

Observations observe_server(const Request& request) {
    const std::vector<Script> scripts = read_scripts(request);
    Ledger ledger;
    std::vector<Script> imported;
    if (!request.statements_csv.empty())
        imported = ledger.top_scripts(read_statements(request), request);

    Connection connection(request.target);
    const server::HeldInterrupts held;
    Observer observer(connection, request);
    if (!request.builtins.empty()) observer.detect_scale();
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
