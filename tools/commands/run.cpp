#include "commands.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/engine/native/postmaster.hpp"
#include "pgcontend/engine/single_client.hpp"
#include "pgcontend/stats/profile.hpp"
#include "pgcontend/stats/render.hpp"
#include "pgcontend/study/fastpath_sizes.hpp"
#include "preload.hpp"
#include "run_options.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <span>

namespace pgcontend {
namespace {

void print_progress(const Totals& before, const Totals& now) {
    const ProgressPause pause;
    std::fputs(render_progress(before, now).c_str(), stderr);
}

NativeOptions native_options(const CommandLine& line) {
    return {
        .segment_name = line.value("name").value_or(""),
        .progress_interval = line.interval("progress").value_or(Duration::zero()),
        .on_progress = print_progress,
    };
}

void print_result(const CommandLine& line, const Result& result, const Settings& settings,
                  bool first) {
    if (line.has("brief") || line.has("timeline")) return;
    if (line.has("folded")) return print(render_folded(result));
    std::optional<FastPathSizing> sizing;
    if (line.has("fastpath-sizes") && !result.interrupted)
        sizing = size_fast_path(settings, load_workload(settings));
    if (line.has("json")) {
        print(sizing ? render_json(result, *sizing) : render_json(result));
    } else if (line.has("csv")) {
        print(render_csv(result, first));
        for (const std::string& note : result.notes)
            warn(note);
    } else {
        print((first ? "" : "\n") + render_text(result) + (sizing ? render_text(*sizing) : ""));
    }
}

void print_curve(const CommandLine& line, std::span<const Result> results) {
    if (line.has("brief")) {
        print(render_curve(results));
    } else if (line.has("timeline")) {
        print(render_timeline(results));
        for (const Result& result : results)
            if (result.prediction->timeline.size() == TimeSpan::most_in_a_run)
                warn(fmt::format("the timeline of {} clients ends early, after {} spans",
                                 result.clients(), TimeSpan::most_in_a_run));
    } else if (results.size() > 1 && !line.has("json") && !line.has("csv") && !line.has("folded")) {
        if (const auto& prediction = results.front().prediction)
            print("\n" + render_peak(*prediction));
        print("\n" + render_curve(results));
    }
}

void run_natively(const CommandLine& line) {
    const NativeOptions options = native_options(line);
    std::vector<Settings> runs =
        with_room_for_upper_bounds(with_workload_read(settings_of_native_runs(line)));
    // The first run checks itself; a later one must not be refused after minutes of the others.
    for (const Settings& settings : std::span(runs).subspan(1))
        check_native(settings);

    if (runs.front().single_client_tps > 0) {
        const auto work = solve_work_per_transaction(
            runs.front(), [](const Settings& trial) { return run_native(trial); });
        if (!work) throw std::runtime_error("interrupted while solving for single_client_tps");
        for (Settings& settings : runs)
            settings.work_per_transaction = *work;
    }

    std::vector<Result> results;
    for (const Settings& settings : runs) {
        set_progress("runs", results.size(), runs.size());
        const Result& result = results.emplace_back(run_native(settings, options));
        print_result(line, result, settings, &settings == &runs.front());
        if (result.interrupted) break;
    }
    print_curve(line, results);
}

void run_modelled(const CommandLine& line, const Curve& curve) {
    if (line.has("name"))
        throw InputError("--name is for native runs; a modelled one has no segment");
    const auto start = std::chrono::steady_clock::now();
    const std::vector<Result> results =
        predict({curve}, {.interrupted = &catch_interrupts(),
                          .on_simulation =
                              [](std::size_t done, std::size_t total) {
                                  set_progress("simulations", done, total);
                              },
                          .progress_interval = line.interval("progress").value_or(Duration::zero()),
                          .on_progress = print_progress})
            .front();
    if (results.empty()) return inform("interrupted before there was any result");
    const double seconds = to_seconds(std::chrono::steady_clock::now() - start);

    double million_accesses = 0;
    for (std::size_t point = 0; point < results.size(); ++point) {
        print_result(line, results[point], curve.points[point], point == 0);
        million_accesses += static_cast<double>(results[point].prediction->accesses) / 1e6;
    }
    inform(fmt::format("simulated {:.0f} million accesses in {:.1f} s, {:.0f} million a second",
                       million_accesses, seconds, million_accesses / seconds));
    print_curve(line, results);
}

}

ExitStatus run_command(const Arguments& arguments) {
    CommandLine line({
        .command = "pgcontend run",
        .operand = "CONF",
        .purpose = "Runs a workload on forked backends, or with --machine on a modelled server.\n"
                   "CONF is a file of settings, in postgresql.conf's syntax. Without -T or -t, a\n"
                   "native run measures for 2 s after its warm-up.",
        .examples = "  pgcontend run --set workload=join --set partitions=100 -c 1,2 -T 1\n"
                    "  pgcontend run my.conf --set design=pg17 -M prepared --json\n"
                    "  pgcontend run conf/star.conf --machine epyc-96c -c 1,8,32,96,224\n",
    });
    add_run_options(line);
    line.add_value("progress,P", "SECONDS", "print a progress line this often");
    line.add_value("name", "NAME", "the segment's name, for pgcontend-stat");
    line.add_flag("fastpath-sizes",
                  "add the fast path's hit ratio at each max_locks_per_transaction");
    line.add_switch("profile", "profile", "add the time lost to each cache line and LWLock");
    line.add_switch("folded", "profile", "print only the profile, as stacks for a flame graph");
    line.add_switch("timeline", "profile",
                    "print only the modelled backends' timeline, for Perfetto");
    line.add_flag("brief", "print only the table that compares the client counts");
    line.add_flag("json", "print a JSON object for each run");
    line.add_flag("csv", "print a header, and a CSV row for each run");
    if (!line.parse(arguments)) return exit_done;
    if (line.has("json") && line.has("csv")) throw InputError("give --json or --csv, not both");
    for (const std::string_view only : {"brief", "folded", "timeline"})
        for (const std::string_view other : {"json", "csv", "fastpath-sizes", "folded", "timeline"})
            if (only != other && line.has(only) && line.has(other))
                throw InputError(fmt::format("give --{} or --{}, not both", only, other));
    for (const char* other : {"brief", "csv"})
        if (line.has("profile") && line.has(other))
            throw InputError(
                fmt::format("--{} has no room for a profile; use --json, or the text", other));
    if (line.has("timeline") && !line.has("machine"))
        throw InputError("only the model records a timeline; add --machine");
    if (line.has("fastpath-sizes") && line.has("csv"))
        throw InputError("--fastpath-sizes has no CSV columns; use --json, or the text");

    if (const auto machine = line.value("machine"))
        run_modelled(line,
                     {load_machine(*machine), with_room_for_upper_bounds(settings_of_runs(line))});
    else
        run_natively(line);
    return exit_done;
}

}
