// A new counter needs one line here to reach both the JSON and the CSV.
#include "pgcontend/stats/json.hpp"

#include "pgcontend/stats/profile.hpp"
#include "pgcontend/stats/render.hpp"
#include "tables.hpp"

#include <map>

namespace pgcontend {
namespace {

Json json_of(const Histogram& latency) {
    return {
        {"average", to_milliseconds(latency.mean())},
        {"p50", to_milliseconds(latency.percentile(0.5))},
        {"p90", to_milliseconds(latency.percentile(0.9))},
        {"p99", to_milliseconds(latency.percentile(0.99))},
        {"max", to_milliseconds(latency.max())},
    };
}

Json json_of(const LockTableFill& fill) {
    return {{"locks", fill.locks}, {"proclocks", fill.proclocks}, {"share", fill.share}};
}

Json json_of(const LockCounters& locks) {
    return {
        {"requests", locks.requests},
        {"local_hits", locks.local_hits},
        {"fastpath_hits", locks.fastpath_hits},
        {"fastpath_overflows", locks.fastpath_overflows},
        {"fastpath_diverted", locks.fastpath_diverted},
        {"fastpath_transfers", locks.fastpath_transfers},
        {"deadlock_checks", locks.deadlock_checks},
        {"queue_reorders", locks.queue_reorders},
        {"peak_held", locks.peak_held},
        {"peak_fill", json_of(locks.peak_fill)},
    };
}

Json json_of(const XactCounters& xact) {
    return {
        {"ids", xact.ids},
        {"overflowed_subxid_caches", xact.overflowed_subxid_caches},
        {"snapshots", xact.snapshots},
        {"snapshots_reused", xact.snapshots_reused},
        {"group_clears", xact.group_clears},
        {"row_locks", xact.row_locks},
        {"rows_skipped", xact.rows_skipped},
        {"multixacts", xact.multixacts},
        {"multixact_members", xact.multixact_members},
        {"wal_records", xact.wal_records},
        {"wal_flushes", xact.wal_flushes},
        {"commits_per_flush", quotient(xact.flushed_commits, xact.wal_flushes)},
        {"retries", xact.retries},
    };
}

Json json_of(const LockMemory& memory) {
    return {
        {"lock_bytes", memory.lock},
        {"proclock_bytes", memory.proclock},
        {"backend_bytes",
         {
             {"slot", memory.backend_slot},
             {"fastpath", memory.backend_fastpath},
             {"lock_table", memory.backend_lock_table},
             {"total", memory.backend_slot + memory.backend_fastpath + memory.backend_lock_table},
         }},
        {"grown_bytes", memory.grown},
    };
}

Json json_of(const HeapCounters& heap) {
    return {
        {"blocks", heap.blocks},
        {"pool_hit_ratio", quotient(heap.pool_hits, heap.blocks)},
        {"kept_bytes", heap.kept_bytes},
    };
}

Json json_of(const FileCounters& files) {
    return {
        {"seeks", files.seeks},
        {"opens", files.opens},
        {"hit_ratio", 1 - quotient(files.opens, files.seeks)},
    };
}

Json json_of(const Host& host) {
    return {
        {"cores", host.cores},
        {"mapped_bytes", host.mapped_bytes},
        {"huge_page_bytes", host.huge_page_bytes},
        {"memory_nodes", host.memory_nodes},
        {"backend_nodes", host.backend_nodes},
    };
}

Json relation_json(const HotRelation& relation) {
    return {{"name", relation.name},
            {"oid", relation.oid},
            {"lock_partition", relation.lock_partition},
            {"wait_share", relation.wait_share}};
}

Json json_of(const Prediction& prediction) {
    Json object = {
        {"cores", prediction.cores},
        {"threads", prediction.threads},
        {"validated", prediction.validated},
        {"placements", prediction.placements},
        {"accesses", prediction.accesses},
        {"standard_error", prediction.standard_error},
        {"retries_per_transaction", prediction.retries},
        {"peak", {{"clients", prediction.peak_clients}, {"tps", prediction.peak_tps}}},
        {"hottest_relations", output::array_of(prediction.hottest_relations, relation_json)},
    };
    if (!prediction.probed_keys.empty())
        object["probe"] = {{"keys", prediction.probed_keys}, {"elasticity", prediction.elasticity}};
    if (const auto& cold = prediction.cold)
        object["cold"] = {{"steady_tps", cold->steady_tps},
                          {"loading_s", cold->loading_s},
                          {"recovery_s", cold->recovery_s}};
    for (std::size_t activity = 0; activity < activity_names.size(); ++activity)
        object["time"][activity_names[activity].key] = prediction.time_shares[activity];
    return object;
}

Json buffers_of(const Result& result) {
    const BufferCounters& buffers = result.totals.kernel.buffers;
    const MappingFreelists& freelists = result.totals.mapping_freelists;
    return {
        {"hit_ratio", result.hit_ratio()},
        {"hits", buffers.hits},
        {"reads", buffers.reads},
        {"writes", buffers.writes},
        {"evictions", buffers.evictions},
        {"wasted_evictions", buffers.wasted_evictions},
        {"peak_pins", buffers.peak_pins},
        {"pin_overflows", buffers.pin_overflows},
        {"pin_bytes", buffers.pin_bytes},
        {"leak_check_share", result.share({.time = buffers.leak_check_time})},
        {"freelist_emptiest", freelists.emptiest},
        {"freelist_fullest", freelists.fullest},
        {"freelist_imbalance", quotient(freelists.fullest, freelists.mean)},
        {"freelist_grown", freelists.grown},
    };
}

Json waits_of(const Result& result, unsigned release) {
    Json object;
    for (std::size_t event = 1; event < wait_event_names.size(); ++event) {
        const WaitCount& wait = result.totals.kernel.waits[event];
        object[wait_event_names[event].in_release(release)] = {
            {"type", wait_event_names[event].type},
            {"count", wait.count},
            {"share", result.share(wait)}};
    }
    return object;
}

// Several regions may have one name.
Json memory_of(const std::vector<Region>& regions) {
    Json object = Json::Object();
    std::map<std::string_view, std::size_t> sums;
    for (const Region& region : regions)
        object[region.name] = sums[region.name] += region.bytes;
    return object;
}

// The fields that the whole run and each group have in common.
void add_transactions(Json& object, const Result& result, const TransactionCounters& counters) {
    object["transactions"] = counters.commits;
    object["tps"] = result.tps(counters);
    object["latency_ms"] = json_of(counters.latency);
    object["per_transaction"] = {
        {"relation_locks", quotient(counters.relation_locks, counters.commits)},
        {"fastpath_locks", quotient(counters.fastpath_locks, counters.commits)},
        {"buffer_accesses", quotient(counters.buffer_accesses, counters.commits)},
    };
    for (std::size_t i = 0; i < failure_texts.size(); ++i)
        object["errors"][failure_texts[i].key] = counters.failures[i];
}

Json groups_of(const Result& result) {
    Json groups = Json::Array();
    for (std::size_t i = 0; i < result.groups.size(); ++i) {
        Json group = {{"name", result.groups[i].name}, {"clients", result.groups[i].clients}};
        add_transactions(group, result, result.totals.groups.at(i));
        groups.push_back(std::move(group));
    }
    return groups;
}

}

Json figures_of(const Result& result) {
    const KernelCounters& kernel = result.totals.kernel;
    Json object = {
        {"engine", result.engine == Engine::native ? "native" : "model"},
        {"clients", result.clients()},
        {"seed", result.settings.seed},
        {"interrupted", result.interrupted},
        {"duration_s", to_seconds(result.totals.measured)},
    };
    add_transactions(object, result, result.all_groups());
    object["tps"] = result.tps();
    object["per_transaction"]["page_faults"] = quotient(kernel.page_faults, kernel.transactions);
    object["per_transaction"]["file_opens"] = quotient(kernel.files.opens, kernel.transactions);
    object["per_transaction"]["file_seeks"] = quotient(kernel.files.seeks, kernel.transactions);
    object["per_transaction"]["heap_resizes"] = quotient(kernel.heap.resizes, kernel.transactions);
    object["locks"] = json_of(kernel.locks);
    object["lock_memory"] = json_of(result.totals.lock_memory);
    object["buffers"] = buffers_of(result);
    object["heap"] = json_of(kernel.heap);
    object["files"] = json_of(kernel.files);
    object["xact"] = json_of(kernel.xact);
    // A CSV's columns are the same for every release.
    object["waits"] = waits_of(result, Settings{}.release);
    object["shared_memory_bytes"] = result.shared_memory_bytes;
    return object;
}

Json json_of(const Result& result, bool with_partitions) {
    Json object = figures_of(result);
    object["version"] = PGCONTEND_VERSION;
    object["description"] = result.workload;
    if (result.coverage) {
        object["coverage"] = coverage_json(result.coverage);
        object["confident"] = !result.coverage->is_in_doubt();
    }
    object["waits"] = waits_of(result, result.settings.release);
    object["hot_rows"] = output::array_of(result.hot_rows, hot_rows_json);
    object["has_work"] = result.has_work();
    object["groups"] = groups_of(result);
    object["memory"] = memory_of(result.regions);
    if (result.host) object["host"] = json_of(*result.host);
    if (const auto& prediction = result.prediction) {
        object["machine"] = prediction->machine;
        object["tps_range"] = prediction->tps_range;
        object["tps_interval"] = prediction->tps_interval;
        object["model"] = json_of(*prediction);
    }
    if (result.settings.profile) object["profile"] = profile_json(result);
    object["notes"] = result.notes;
    object.update(settings_json(result.settings));
    if (with_partitions) {
        object["partitions"]["lock"] =
            json_of(partition_table("Lock", result.totals.lock_partitions));
        object["partitions"]["buffer"] =
            json_of(partition_table("Buffer", result.totals.buffer_partitions));
    }
    return object;
}

Json coverage_json(const std::optional<Coverage>& coverage) {
    if (!coverage) return {};
    return {
        {"calls", coverage->calls},
        {"time", coverage->time},
        {"missing", output::array_of(coverage->missing, [](const Gap& gap) { return gap.what; })},
        {"summary", summary(*coverage)}};
}

Json hot_rows_json(const HotRows& rows) {
    return {
        {"table", rows.table}, {"transaction", rows.transaction}, {"wait_share", rows.wait_share}};
}

Json settings_json(const Settings& settings) {
    return {{"settings", describe(settings)}, {"given_settings", given_keys(settings)}};
}

std::string render_json(const Result& result) {
    return output::render_document("run", json_of(result));
}

std::string render_json(const Snapshot& snapshot) {
    Json object = json_of(snapshot.so_far, snapshot.views.partitions);
    object["segment"] = snapshot.segment;
    object["postmaster_pid"] = snapshot.postmaster_pid;
    object["lock_table"] = json_of(snapshot.lock_table);
    object["backends"] = json_of(backend_table(snapshot));
    if (snapshot.views.locks) object["pg_locks"] = json_of(lock_table(snapshot));
    if (snapshot.views.buffers) object["buffer_cache"] = json_of(buffer_table(snapshot));
    return output::render_document("snapshot", std::move(object));
}

}
