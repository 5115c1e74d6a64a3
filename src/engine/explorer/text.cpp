#include "pgcontend/config/design.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"
#include "pgcontend/output/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace pgcontend {

namespace {

std::string render_verdict(const Reach& met, double cpu_seconds) {
    const Verdict verdict = judge(met);
    if (verdict == Verdict::passed)
        return fmt::format("passed, in {:.2f} s of CPU time (measured)\n", cpu_seconds);
    if (met.schedules < fewest_schedules_to_pass && verdict == Verdict::too_short)
        return fmt::format("no verdict: nothing failed in {}, but a pass takes {} or more\n",
                           counted(met.schedules, "schedule", "schedules"),
                           fewest_schedules_to_pass);

    const bool has_failed = verdict == Verdict::paths_unreached;
    std::string text = has_failed
                           ? "FAILED: no schedule reached these paths, so they are not checked\n"
                           : "no verdict: nothing failed, but no schedule has yet reached\n";
    for (const auto& [name, path] : met.paths)
        if (has_failed ? path.is_overdue() : path.reached == 0)
            text += fmt::format("  {} (in {})\n", name,
                                counted(path.schedules, "schedule", "schedules"));
    if (!has_failed) return text + "Run more, with --seeds.\n\n";
    return text +
           "Leave out any sizes that you gave, and the check picks small ones. A design of your\n"
           "own may lack an entry in its .sizes, or may have lost the path.\n\n";
}

}

std::string render_trace(const std::vector<std::string>& trace, std::size_t most_lines) {
    const std::size_t shown = std::min(trace.size(), most_lines);
    std::string text = "   step\n";
    if (shown < trace.size())
        text +=
            fmt::format("    ...  {} earlier lines, which --trace shows\n", trace.size() - shown);
    for (const std::string& event : std::span(trace).last(shown))
        text += event + '\n';
    return text;
}

std::string render_text(const Counterexample& failure, const std::vector<Assignment>& given,
                        bool whole_trace) {
    constexpr std::size_t short_trace_lines = 30;
    std::string replay = fmt::format("pgcontend check --seed {}", failure.seed);
    for (const Assignment& setting : given)
        replay += " --set " + shell_word(setting.key + '=' + setting.value);
    return fmt::format("FAILED: {}\n\ndesign  {}\nsizes   {}\nseed    {}\nreplay  {}\n\n",
                       failure.what, failure.design, failure.sizes, failure.seed, replay) +
           render_trace(failure.trace, whole_trace ? failure.trace.size() : short_trace_lines);
}

std::string render_text(const Reach& met, double cpu_seconds) {
    output::Table counts{"", {"", ""}, {}};
    const auto row = [&](std::string_view what, std::uint64_t count) {
        counts.rows.push_back({std::string(what), count});
    };
    std::set<std::string_view> shown; // Designs may share a path.
    const auto rows_of = [&](const Family& family) {
        for (const Design* design : designs_of(family))
            for (const RarePath& path : design->paths)
                if (shown.insert(path.name).second) row(path.name, met.times_on(path.name));
    };
    row("schedules", met.schedules);
    row("designs", met.designs.size());
    row("steps", met.accesses);
    row("switches", met.switches);
    row("sleeps", met.sleeps);
    row("fast-path overflows", met.fastpath_overflows);
    row("fast-path transfers", met.fastpath_transfers);
    row("fast-path diversions", met.fastpath_diversions);
    rows_of(families::fastpath);
    rows_of(families::lwlock);
    row("deadlocks", met.deadlocks);
    row("queues reordered", met.queue_reorders);
    row("NOWAIT refusals", met.refusals);
    row("lock timeouts", met.timeouts);
    row("canceled waits", met.interrupts);
    row("out of shared memory", met.full_lock_tables);
    row("waits for rows", met.row_waits);
    row("rows that moved", met.moved_rows);
    row("MultiXacts", met.multixacts);
    row("ids cleared in a group", met.group_clears);
    row("shared flushes", met.shared_flushes);
    row("evictions", met.evictions);
    row("no unpinned buffers", met.full_pools);
    row("failed reads", met.failed_reads);
    row("failed writes", met.failed_writes);
    rows_of(families::buffer_replacement);
    rows_of(families::clock_sweep);
    rows_of(families::buffer_state);
    rows_of(families::pin_tracking);
    row("hot pins", met.hot_pins);
    return render_verdict(met, cpu_seconds) + render_text(counts, "  ");
}

}
