#include "luck.hpp"
#include "safer.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/sql/migration_files.hpp"

#include <fmt/format.h>

#include <cmath>

namespace pgcontend::rehearse {
namespace {

using namespace std::chrono_literals;
using server::TracedStatement;
using server::TracedStep;

constexpr std::uint32_t uniform_clients = 50;
constexpr Duration noticeable_stall = 10ms;

// "a, b, c and 4 more".
std::string first_few(const std::vector<std::string>& names) {
    constexpr std::size_t shown = 3;
    std::string text =
        fmt::to_string(fmt::join(std::span(names).first(std::min(names.size(), shown)), ", "));
    return names.size() > shown ? fmt::format("{} and {} more", text, names.size() - shown) : text;
}

std::vector<StatementReport> reports_of(const server::Trace& trace, const Estimates& estimates) {
    std::vector<StatementReport> reports;
    std::size_t transaction = 1;
    for (const TracedStatement& statement : trace.statements) {
        const Estimate& estimate = estimates.statements[reports.size()];
        const sql::PsqlCommand& command = statement.command;
        StatementReport report{command.file,
                               command.line,
                               command.text,
                               {},
                               estimate.kind,
                               {},
                               estimate.is_given ? Duration::zero() : estimate.work_time,
                               statement.lock_entries,
                               transaction};
        transaction += statement.ends_transaction ? 1 : 0;
        Duration time = estimate.catalog_time + estimate.work_time;
        std::set<std::pair<std::string, LockMode>> listed;
        for (const TracedStep& action : statement.actions) {
            if (!estimate.is_given) time += action.time;
            if (action.kind != TracedStep::Kind::lock) continue;
            std::string name = action.relation != 0
                                   ? action.name
                                   : fmt::format("advisory key {}",
                                                 static_cast<std::int64_t>(action.advisory_key));
            if (listed.emplace(name, action.mode).second)
                report.locks.push_back({std::move(name), action.mode});
        }
        if (estimate.is_known) report.time = time;
        reports.push_back(std::move(report));
    }
    return reports;
}

std::optional<Duration> shortest_timeout(const server::Trace& trace) {
    std::optional<Duration> shortest;
    for (const TracedStatement& statement : trace.statements)
        for (const Duration timeout : {statement.lock_timeout, statement.statement_timeout})
            if (timeout > Duration::zero() && !statement.actions.empty())
                shortest = std::min(timeout, shortest.value_or(timeout));
    return shortest;
}

class Judge {
public:
    Judge(const Settings& settings, const Request& request, const sql::Migration& migration,
          server::Tracer& tracer, const server::Trace& trace)
        : request_(request), migration_(migration), tracer_(tracer),
          trace_(trace), result_{request, settings, trace.release, {}, {}, {}, migration.notes, {},
                                 {},      {}},
          traffic_(request.rate_per_table > 0
                       ? uniform_traffic(trace, request.rate_per_table,
                                         settings.is_given("clients") ? settings.clients
                                                                      : uniform_clients)
                       : load_workload(settings)) {}

    Judgement run() {
        add_notes(trace_.notes);
        size_lock_table();
        Stage stage(traffic_, trace_);
        check_traffic(stage);
        for (const TracedStatement& statement : trace_.statements)
            doubt_what_was_not_seen(statement);
        const Estimates estimates = estimate(stage, request_);
        add_notes(estimates.notes);
        result_.unknown_sizes = estimates.unknown_sizes;
        result_.rehearsals.statements = reports_of(trace_, estimates);
        if (!result_.unknown_sizes.empty()) return std::move(result_);

        result_.rehearsals = rehearse(stage, estimates, request_.retries, &result_.notes);
        const Timeline& worst = result_.rehearsals.worst().timeline;
        add_notes(worst.notes);
        note_statements(worst);
        find_exhaustion(worst);
        std::ranges::sort(result_.exhaustions, {}, &Exhaustion::time);
        if (!request_.machine && worst.stalls.queries > 0)
            result_.notes.emplace_back(
                "each connection is taken to have a CPU of its own, so the queue drains as fast as "
                "it can; name your server with --machine");
        if (!result_.rehearsals.runs_out_of_locks()) find_safer_form(estimates);
        return std::move(result_);
    }

private:
    void add_notes(const std::vector<std::string>& notes) {
        result_.notes.insert(result_.notes.end(), notes.begin(), notes.end());
    }

    void size_lock_table() {
        Settings& settings = result_.settings;
        LockTableNeed& need = result_.lock_table;
        for (const TracedStatement& statement : trace_.statements)
            need.entries = std::max(need.entries, statement.lock_entries);
        need.sized_for = settings.nominal_locks();
        // Beyond its nominal size the table borrows spare shared memory, which others may have
        // taken for good. A tenth is left for the traffic.
        if (need.entries > need.sized_for)
            need.max_locks_per_transaction = static_cast<std::uint32_t>(std::ceil(
                1.1 * static_cast<double>(need.entries) / static_cast<double>(need.sized_for) *
                settings.max_locks_per_transaction));
        else if (!settings.is_given("lock_table") &&
                 std::ranges::any_of(traffic_.transactions, &Transaction::upper_bound))
            settings = with(settings, "lock_table", "growing");
    }

    void check_traffic(const Stage& stage) {
        if (result_.settings.is_given("design") && result_.settings.release != trace_.release)
            result_.notes.push_back(fmt::format("the SQL ran on PostgreSQL {}, though the traffic "
                                                "is of {}, whose locks may differ; "
                                                "set PG_CONFIG to that release",
                                                trace_.release, result_.settings.release));
        if (request_.rate_per_table > 0) return;
        if (stage.shared_tables() == 0 && request_.max_stall)
            throw InputError("the traffic uses none of the schema's tables, so no stall could be "
                             "found; give the traffic of this database, or --rate-per-table");
        if (stage.shared_tables() == 0)
            result_.doubts.emplace_back(
                "the traffic uses none of the schema's tables, so it cannot "
                "stall; give this database's, or --rate-per-table");
        else if (!stage.strangers().empty())
            result_.doubts.push_back(
                fmt::format("the schema lacks tables of the traffic, which so cannot stall: {}",
                            first_few(stage.strangers())));
        if (traffic_.coverage && traffic_.coverage->is_in_doubt())
            result_.doubts.push_back("what the traffic lacks cannot stall here. " +
                                     summary(*traffic_.coverage));
    }

    // What a statement does may depend on production's rows or settings.
    void doubt_what_was_not_seen(const TracedStatement& statement) {
        const std::string& text = statement.command.text;
        const sql::Words words(text);
        const std::string place = statement.command.place();
        const auto stops_queries = [](const TracedStep& action) {
            return action.kind == TracedStep::Kind::lock && !is_weak(action.mode);
        };
        const bool has_ddl = sql::mentions(text, "alter") || sql::mentions(text, "truncate") ||
                             (sql::mentions(text, "create") && sql::mentions(text, "index"));
        if (words.begins({"do"}) && has_ddl &&
            std::ranges::none_of(statement.actions, stops_queries) &&
            std::ranges::any_of(statement.work,
                                [](const server::TableWork& work) { return work.scans > 0; })) {
            const std::string doubt =
                place + " reads a table, and did not reach its DDL while that was empty; "
                        "write out the statements that it would run in production";
            if (request_.max_stall) throw InputError(doubt);
            result_.doubts.push_back(doubt);
        }
        if (std::ranges::any_of(request_.times, [&](const GivenTime& time) {
                return is_for(time, statement.command);
            }))
            return;
        if (statement.has_writing_trigger)
            result_.doubts.push_back(place + " fires a trigger that changes other rows, which was "
                                             "not seen; give its time with --time-of");
        if (words.begins({"alter", "table"}) && words.has({"type"}) && statement.work.empty() &&
            (words.has({"timestamptz"}) || words.has({"with", "time", "zone"})))
            result_.doubts.push_back(place +
                                     " rewrites the table if it adds a time zone and production's "
                                     "TimeZone is not UTC; begin the file with SET timezone");
    }

    Rehearsals rehearse(Stage& stage, const Estimates& estimates, std::uint32_t retries,
                        std::vector<std::string>* notes) {
        const Settings& settings = result_.settings;
        const std::vector<Obstacle> named =
            named_obstacles(stage, request_.sessions, stage.trace().release);
        const Plan plan = plan_migration(stage, estimates, retries, request_);
        if (notes != nullptr) notes->insert(notes->end(), plan.notes.begin(), plan.notes.end());

        Rehearsals rehearsals{reports_of(stage.trace(), estimates), {}, {}};
        Migration unluckiest;
        const auto add = [&](const std::vector<Obstacle>& obstacles) {
            std::vector<std::string_view> descriptions;
            for (const Obstacle& obstacle : obstacles) {
                descriptions.emplace_back(obstacle.description);
                longest_obstacle_ = std::max(longest_obstacle_, obstacle.time);
            }
            Migration migration = with_obstacles(plan.migration, obstacles);
            rehearsals.scenarios.push_back({fmt::to_string(fmt::join(descriptions, " and ")),
                                            rehearse::run(settings, migration, request_.machine)});
            if (&rehearsals.worst() == &rehearsals.scenarios.back())
                unluckiest = std::move(migration);
        };
        add({});
        if (!named.empty())
            add(named);
        else
            for (const Obstacle& obstacle :
                 longest_transactions(plan.migration, rehearsals.scenarios[0].timeline))
                add({obstacle});
        try_rare_queries(rehearsals, std::move(unluckiest));
        if (const auto timeout = shortest_timeout(stage.trace()))
            rehearsals.chance =
                chance_of_getting_through(settings, plan.migration, named, *timeout);
        return rehearsals;
    }

    void try_rare_queries(Rehearsals& rehearsals, Migration unluckiest) const {
        const Scenario& worst = rehearsals.worst();
        const auto migration = with_rare_queries(std::move(unluckiest), worst.timeline);
        if (!migration) return;
        Scenario rare{worst.luck + (worst.luck.empty() ? "" : " and ") +
                          "a rare query that comes just then",
                      rehearse::run(result_.settings, *migration, request_.machine)};
        if (rare.timeline.stalls.longest > 2 * worst.timeline.stalls.longest + 50ms)
            rehearsals.scenarios.push_back(std::move(rare));
    }

    void note_statements(const Timeline& worst) {
        for (std::size_t index = 0; index < trace_.statements.size(); ++index) {
            const TracedStatement& statement = trace_.statements[index];
            const std::string& text = statement.command.text;
            const sql::Words words(text);
            const auto note = [&](std::string_view what) {
                result_.notes.push_back(fmt::format("{} {}", statement.command.place(), what));
            };
            const sql::Concurrently kind = sql::concurrently(words);
            if (worst.statements[index].has_failed_halfway && kind == sql::Concurrently::detach)
                note("fails halfway and leaves the detach pending, which a retry does not cure; "
                     "finish it with DETACH PARTITION ... FINALIZE");
            else if (worst.statements[index].has_failed_halfway && kind != sql::Concurrently::no)
                note("fails halfway and leaves an invalid index; drop that before any retry");
            if (words.begins_with_any({"do", "call"}) && !statement.work.empty())
                note("ran on empty tables, so what it does only for some rows was not seen");
            if (words.begins({"do"}) && sql::mentions(text, "lock_not_available"))
                note("catches its own timeouts, which is not followed; give its attempts with "
                     "--retries");
        }
    }

    void find_exhaustion(const Timeline& worst) {
        const Settings& settings = result_.settings;
        const auto check = [&](const char* what, std::uint32_t limit, auto count) {
            const auto full = std::ranges::find_if(
                worst.series, [&](const Sample& sample) { return count(sample) >= limit; });
            if (full != worst.series.end())
                result_.exhaustions.push_back({what, limit, full->time});
        };
        const auto on_locks = [](const Sample& sample) { return sample.on_locks; };
        if (settings.pool_size > 0) return check("pool_size", settings.pool_size, on_locks);
        check("clients", worst.clients, on_locks);
        check("max_connections", std::max(settings.max_connections, worst.clients),
              [](const Sample& sample) { return sample.total(); });
    }

    void find_safer_form(const Estimates& estimates) {
        const Rehearsals& original = result_.rehearsals;
        const Timeline& worst = original.worst().timeline;
        const Duration stall = worst.stalls.longest;
        if (original.worst().got_through() && stall < noticeable_stall && !result_.fails_the_gate())
            return;

        Duration timeout = std::chrono::round<std::chrono::milliseconds>(
            std::clamp<Duration>(request_.max_stall.value_or(1s) / 2, 10ms, 2s));
        for (const TracedStatement& statement : trace_.statements)
            if (statement.lock_timeout > Duration::zero())
                timeout = std::min(timeout, statement.lock_timeout);
        const bool has_waited =
            !original.worst().got_through() ||
            std::ranges::any_of(worst.statements,
                                [&](const StatementFate& fate) { return fate.waited > timeout; });
        const auto retries = static_cast<std::uint32_t>(std::clamp<std::int64_t>(
            longest_obstacle_ / (timeout + request_.retry_pause) + 2, request_.retries, 10'000));

        // The server refuses some forms for some tables, and then that statement stays as it is.
        constexpr std::size_t max_refusals = 4;
        for (std::set<std::size_t> kept; kept.size() <= max_refusals;) {
            Rewrite form = rewrite(migration_.commands, trace_, estimates, timeout, kept);
            if (!form.changes_statements && !has_waited) return;
            try {
                return consider(form, tracer_.trace(form.commands), retries);
            } catch (const server::StatementFailed& failure) {
                if (!kept.insert(form.origins.at(failure.origin)).second) return;
            }
        }
    }

    void consider(Rewrite& form, const server::Trace& trace, std::uint32_t retries) {
        Stage stage(traffic_, trace);
        // A time may have been given for a line that the form has no statement on.
        Request request = request_;
        std::erase_if(request.times, [&](const GivenTime& time) {
            return std::ranges::none_of(form.commands, [&](const sql::PsqlCommand& command) {
                return is_for(time, command);
            });
        });
        const Estimates estimates = estimate(stage, request);
        if (!estimates.unknown_sizes.empty()) return;
        Rehearsals rehearsals = rehearse(stage, estimates, retries, nullptr);

        const Scenario& before = result_.rehearsals.worst();
        const Scenario& after = rehearsals.worst();
        if (after.got_through() &&
            (!before.got_through() ||
             after.timeline.stalls.longest < before.timeline.stalls.longest * 4 / 5))
            result_.safer = {std::move(form.script), shortest_timeout(trace) ? retries : 0,
                             std::move(form.cautions), std::move(rehearsals)};
    }

    const Request& request_;
    const sql::Migration& migration_;
    server::Tracer& tracer_;
    const server::Trace& trace_;
    Judgement result_;
    Workload traffic_;
    Duration longest_obstacle_{};
};

}

const Scenario& Rehearsals::worst() const {
    return *std::ranges::max_element(scenarios, {}, [](const Scenario& scenario) {
        return std::pair(!scenario.got_through(),
                         std::pair(scenario.timeline.stalls.longest, scenario.timeline.ended));
    });
}

bool Rehearsals::runs_out_of_locks() const {
    return !scenarios.empty() &&
           std::ranges::count(scenarios.front().timeline.events, Event::Kind::out_of_shared_memory,
                              &Event::kind) > 0;
}

bool Rehearsals::passes(Duration max_stall) const {
    return !scenarios.empty() && std::ranges::all_of(scenarios, [&](const Scenario& scenario) {
        return scenario.timeline.passes(max_stall);
    });
}

std::vector<Judgement> judge(const std::vector<Settings>& runs, const Request& request) {
    const sql::Migration migration = sql::read_migration(request.paths, request.single_transaction);
    // A fault in the traffic is found before the server is started.
    if (request.rate_per_table == 0) load_workload(runs.front());
    server::Tracer tracer(sql::read_schema(request.schema), runs.front().release);
    const server::Trace trace = tracer.trace(migration.commands);
    std::vector<Judgement> judgements;
    for (const Settings& settings : runs)
        judgements.push_back(Judge(settings, request, migration, tracer, trace).run());
    return judgements;
}

std::string question_about_sizes(const Judgement& judgement) {
    return fmt::format(
        "production's size of {0} is not known, so no time or stall can be given; add "
        "--size {1}=ROWS or --size {1}=40GB, give the statement's time with --time-of "
        "LINE=TIME, or capture the traffic, which records sizes",
        first_few(judgement.unknown_sizes), judgement.unknown_sizes.at(0));
}

}
