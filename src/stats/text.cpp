#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/process/allocator.hpp"
#include "pgcontend/stats/profile.hpp"
#include "pgcontend/stats/render.hpp"
#include "tables.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend {
namespace {

template <class... Args>
void line(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
    text += fmt::format(format, std::forward<Args>(args)...);
    text += '\n';
}

// A transaction without SQL can take less than the microsecond that pgbench's three digits show.
std::string latency(double milliseconds) {
    const bool tiny = milliseconds > 0 && milliseconds < 0.1;
    return fmt::format("{:.{}f} ms", milliseconds, tiny ? 5 : 3);
}

std::string latency(Duration time) {
    return latency(to_milliseconds(time));
}

std::string_view provenance(const Result& result) {
    return result.engine == Engine::native ? "measured" : "modelled";
}

void add_setup(std::string& text, const Result& result) {
    const Settings& settings = result.settings;
    line(text, "workload: {}", printable(result.workload));
    line(text, "design: {} (fastpath = {}, max_locks_per_transaction = {})",
         setting_text(settings, "design"), setting_text(settings, "fastpath"),
         settings.max_locks_per_transaction);
    if (settings.work_per_transaction > Duration::zero())
        line(text, "work per transaction: {}", latency(settings.work_per_transaction));
    line(text, "number of clients: {}{}", result.clients(),
         result.backends == result.clients() ? "" : fmt::format(" (pool of {})", result.backends));
    line(text, "duration: {:.3f} s{}", to_seconds(result.totals.measured),
         result.interrupted ? " (interrupted)" : "");
}

void add_transactions(std::string& text, const TransactionCounters& all) {
    line(text, "number of transactions actually processed: {}", all.commits);
    const std::uint64_t failed = failures(all);
    if (failed == 0) return;
    line(text, "number of failed transactions: {} ({:.3f}%)", failed,
         100 * quotient(failed, failed + all.commits));
    for (std::size_t i = 0; i < failure_texts.size(); ++i) {
        if (all.failures[i] == 0) continue;
        line(text, "  ERROR:  {} ({})", failure_texts[i].message, all.failures[i]);
        if (!failure_texts[i].hint.empty()) line(text, "  HINT:  {}", failure_texts[i].hint);
    }
}

void add_kernel(std::string& text, const Result& result, const TransactionCounters& all) {
    if (all.commits > 0) {
        line(text, "relation locks per transaction: {:.1f} ({:.1f} by the fast path)",
             quotient(all.relation_locks, all.commits), quotient(all.fastpath_locks, all.commits));
        line(text, "buffer accesses per transaction: {:.1f} (hit ratio {:.2f}%)",
             quotient(all.buffer_accesses, all.commits), 100 * result.hit_ratio());
    }
    const LockCounters& locks = result.totals.kernel.locks;
    if (locks.fastpath_overflows > 0 || locks.fastpath_transfers > 0) {
        const std::uint64_t eligible =
            locks.fastpath_hits + locks.fastpath_overflows + locks.fastpath_diverted;
        line(text, "fast path: hit ratio {:.2f}%, {} overflows, {} transfers",
             100 * quotient(locks.fastpath_hits, eligible), locks.fastpath_overflows,
             locks.fastpath_transfers);
    }
    line(text, "peak locks: {} in one backend, lock table {:.1f}% full", locks.peak_held,
         100 * locks.peak_fill.share);
}

void add_writes(std::string& text, const Result& result) {
    const KernelCounters& kernel = result.totals.kernel;
    const XactCounters& xact = kernel.xact;
    if (xact.row_locks > 0)
        line(text, "rows locked per transaction: {:.1f} ({:.1f} skipped)",
             quotient(xact.row_locks, kernel.transactions),
             quotient(xact.rows_skipped, kernel.transactions));
    if (!result.hot_rows.empty())
        line(text, "hottest rows: of {}, in {} ({:.1f}% of backend time)",
             in_quotes(result.hot_rows[0].table), in_quotes(result.hot_rows[0].transaction),
             100 * result.hot_rows[0].wait_share);
    if (xact.multixacts > 0)
        line(text, "MultiXacts: {}, with {} members", xact.multixacts, xact.multixact_members);
    if (xact.wal_flushes > 0)
        line(text, "commits per flush: {:.2f} (commit_flush_time = {})",
             quotient(xact.flushed_commits, xact.wal_flushes),
             setting_text(result.settings, "commit_flush_time"));
    if (xact.retries > 0) line(text, "total number of retries: {}", xact.retries);
}

void add_waits(std::string& text, const Result& result) {
    const WaitCounters& waits = result.totals.kernel.waits;
    std::vector<std::size_t> events;
    for (std::size_t event = 1; event < waits.size(); ++event)
        if (waits[event].count > 0) events.push_back(event);
    std::ranges::stable_sort(events, std::greater{},
                             [&](std::size_t event) { return waits[event].time; });

    line(text, "waits:{}", events.empty() ? " none" : "");
    for (const std::size_t event : events)
        line(text, "  {:5.1f}% of backend time in {}:{} ({})", 100 * result.share(waits[event]),
             wait_event_names[event].type,
             wait_event_names[event].in_release(result.settings.release), waits[event].count);
}

void add_process(std::string& text, const Result& result) {
    const KernelCounters& kernel = result.totals.kernel;
    if (kernel.heap.blocks > 0)
        line(text,
             "page faults per transaction: {:.1f} ({:.1f} MB kept by a backend's allocator{})",
             quotient(kernel.page_faults, kernel.transactions),
             quotient(kernel.heap.kept_bytes, 1 << 20),
             chosen_design<AllocatorDesign>(result.settings).has_pool
                 ? fmt::format(", pool hit ratio {:.2f}%",
                               100 * quotient(kernel.heap.pool_hits, kernel.heap.blocks))
                 : "");
    if (kernel.files.seeks > 0)
        line(text, "file opens per transaction: {:.1f} (descriptor hit ratio {:.2f}%)",
             quotient(kernel.files.opens, kernel.transactions),
             100 * (1 - quotient(kernel.files.opens, kernel.files.seeks)));
}

void add_model(std::string& text, const Result& result, const Prediction& prediction) {
    constexpr double worth_showing = 0.005;
    const auto& partitions = result.totals.lock_partitions;
    const auto hottest = std::ranges::max_element(
        partitions, {}, [](const PartitionCounters& partition) { return partition.waits.time; });
    if (result.share(hottest->waits) >= worth_showing) {
        text += fmt::format("hottest lock partition: {} ({:.1f}% of backend time)",
                            hottest - partitions.begin(), 100 * result.share(hottest->waits));
        if (!prediction.hottest_relations.empty())
            text += fmt::format(", hottest relation: {} ({:.1f}%)",
                                in_quotes(prediction.hottest_relations.front().name),
                                100 * prediction.hottest_relations.front().wait_share);
        text += '\n';
    }
    if (std::ranges::max(prediction.time_shares) >= worth_showing) line(text, "time awake:");
    for (std::size_t activity = 0; activity < activity_names.size(); ++activity)
        if (prediction.time_shares[activity] >= worth_showing)
            line(text, "  {:5.1f}% {}", 100 * prediction.time_shares[activity],
                 activity_names[activity].meaning);
}

void add_memory(std::string& text, const Result& result) {
    text += fmt::format("shared memory: {:.1f} MB", quotient(result.shared_memory_bytes, 1 << 20));
    if (const auto& host = result.host) {
        text += host->huge_page_bytes == 0
                    ? ", no huge pages"
                    : fmt::format(", {:.0f}% in huge pages",
                                  100 * quotient(host->huge_page_bytes, host->mapped_bytes));
        if (result.settings.numa != Numa::off && host->memory_nodes > 0)
            text += fmt::format(", NUMA nodes: {}", host->memory_nodes);
        if (host->backend_nodes > 0)
            text += fmt::format(" (backends bound to {})", host->backend_nodes);
    }
    text += '\n';
}

void add_groups(std::string& text, const Result& result) {
    if (result.groups.size() < 2) return;
    for (std::size_t i = 0; i < result.groups.size(); ++i) {
        const TransactionCounters& group = result.totals.groups.at(i);
        text += fmt::format("group {}: clients {}, tps {:.1f}", printable(result.groups[i].name),
                            result.groups[i].clients, result.tps(group));
        if (group.commits > 0)
            text += fmt::format(", latency {} (p99 {})", latency(group.latency.mean()),
                                latency(group.latency.percentile(0.99)));
        if (failures(group) > 0) text += fmt::format(", failed {}", failures(group));
        text += '\n';
    }
}

void add_speed(std::string& text, const Result& result, const TransactionCounters& all) {
    line(text, "latency average = {}", latency(all.latency.mean()));
    line(text, "latency p50 = {}, p99 = {}, max = {}", latency(all.latency.percentile(0.5)),
         latency(all.latency.percentile(0.99)), latency(all.latency.max()));
    line(text, "tps = {:.1f} ({})", result.tps(), provenance(result));
    const auto& prediction = result.prediction;
    if (prediction)
        line(text, "tps interval = {:.1f} to {:.1f}, for a real server, four times in five",
             prediction->tps_interval[0], prediction->tps_interval[1]);
    if (prediction && prediction->cold)
        line(text,
             "cold start: catalogs loaded after {:.2f} s, recovered after {:.2f} s; then {:.1f} "
             "tps, which the other figures describe",
             prediction->cold->loading_s, prediction->cold->recovery_s,
             prediction->cold->steady_tps);
    if (prediction && prediction->standard_error)
        line(text, "standard error of this run = {:.1f}%", 100 * *prediction->standard_error);
    if (prediction && prediction->placements > 1)
        line(text, "tps range = {:.1f} to {:.1f} over {} placements of the OIDs",
             prediction->tps_range[0], prediction->tps_range[1], prediction->placements);
    if (!result.has_work())
        line(text, "note: with work_per_transaction = 0 no time goes to parsing, planning or "
                   "execution, so tps is not SQL throughput");
    for (const std::string& note : result.notes)
        line(text, "note: {}", note);
}

void add_summary(std::string& text, const Result& result) {
    const TransactionCounters all = result.all_groups();
    add_setup(text, result);
    add_transactions(text, all);
    add_kernel(text, result, all);
    add_writes(text, result);
    add_process(text, result);
    add_waits(text, result);
    if (result.prediction) add_model(text, result, *result.prediction);
    add_memory(text, result);
    add_groups(text, result);
    add_speed(text, result, all);
}

struct Sums {
    std::uint64_t commits = 0;
    std::uint64_t failed = 0;
    double latency_ms = 0;

    explicit Sums(const Totals& totals) {
        for (const TransactionCounters& group : totals.groups) {
            commits += group.commits;
            failed += failures(group);
            latency_ms +=
                to_milliseconds(group.latency.mean()) * static_cast<double>(group.commits);
        }
    }
};

}

std::string whereabouts(const Result& result) {
    if (result.engine == Engine::native) return "measured on this machine";
    if (!result.prediction) return "modelled";
    return fmt::format("modelled on {}: {} cores, {} threads", result.prediction->machine,
                       result.prediction->cores, result.prediction->threads);
}

std::string render_text(const Result& result) {
    std::string text;
    line(text, "pgcontend {} ({})", PGCONTEND_VERSION, whereabouts(result));
    if (result.coverage) text += wrapped(printable(summary(*result.coverage)), 100, 0, 2);
    add_summary(text, result);
    if (result.settings.profile) text += profile_text(result);
    return text;
}

std::string render_peak(const Prediction& prediction) {
    return fmt::format("peak: {:.1f} tps at {} clients (modelled)\n", prediction.peak_tps,
                       prediction.peak_clients);
}

std::string render_progress(const Totals& before, const Totals& now) {
    const Sums earlier(before);
    const Sums later(now);
    const std::uint64_t commits = later.commits - earlier.commits;
    return fmt::format("progress: {:.1f} s, {:.1f} tps, lat {}, {} failed\n",
                       to_seconds(now.measured),
                       quotient(commits, to_seconds(now.measured - before.measured)),
                       latency(quotient(later.latency_ms - earlier.latency_ms, commits)),
                       later.failed - earlier.failed);
}

std::string render_text(const Snapshot& snapshot) {
    std::string text;
    line(text, "segment {} (postmaster {}, measured so far)", snapshot.segment,
         snapshot.postmaster_pid);
    if (snapshot.views.summary) {
        add_summary(text, snapshot.so_far);
        line(text, "lock table now: {} locks, {} holders and waiters, {:.1f}% full",
             snapshot.lock_table.locks, snapshot.lock_table.proclocks,
             100 * snapshot.lock_table.share);
    }
    const auto add = [&](const output::Table& table) { text += '\n' + render_psql(table); };
    if (snapshot.views.backends) add(backend_table(snapshot));
    if (snapshot.views.locks) add(lock_table(snapshot));
    if (snapshot.views.partitions) {
        add(partition_table("Lock", snapshot.so_far.totals.lock_partitions));
        add(partition_table("Buffer", snapshot.so_far.totals.buffer_partitions));
    }
    if (snapshot.views.buffers) add(buffer_table(snapshot));
    return text;
}

}
