// What an onlooker sees of a cluster. It takes no LWLock, so it trusts no value.

#include "pgcontend/backend/cluster.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

Totals Cluster::totals() const {
    Totals totals;
    totals.measured = measured_time();
    const bool is_running = stopped_at() == never;
    totals.groups.resize(population_.groups);
    for (Slot slot = 0; slot < population_.backends; ++slot) {
        KernelCounters kernel = snapshot(slots_[slot].kernel);
        // A backend publishes its time only as a transaction ends, so an idle one never does.
        if (is_running) kernel.elapsed = std::max(kernel.elapsed, totals.measured);
        totals.kernel += kernel;
        const std::uint32_t own_group = snapshot(slots_[slot].group);
        for (std::uint32_t group = 0; group < population_.groups; ++group)
            if (population_.pooled || group == own_group)
                totals.groups[group] += snapshot(counters(slot, group));
    }
    totals.lock_memory = lock_memory();
    totals.lock_partitions = locks_.table.partition_locks().totals();
    totals.buffer_partitions = buffers_.mapping.partition_locks().totals();
    totals.mapping_freelists = buffers_.mapping.freelists();
    add_lwlock_sites(totals);
    return totals;
}

void Cluster::add_lwlock_sites(Totals& totals) const {
    for (Slot slot = 0; slot < population_.backends; ++slot) {
        for (const LWLockSite& changing : lwlock_sites_[slot]) {
            LWLockSite site = snapshot(changing);
            site.place.back() = '\0';
            if (site.place.front() == '\0' ||
                static_cast<std::size_t>(site.event) >= wait_event_names.size())
                break;
            totals.add(site);
        }
    }
}

LockMemory Cluster::lock_memory() const {
    const std::uint32_t backends = settings_.max_backends();
    const std::vector<Region> when_full = plan(settings_, {backends, backends});
    const auto bytes_of = [&](std::string_view name) {
        std::size_t bytes = 0;
        for (const Region& region : when_full)
            bytes += region.name == name ? region.bytes : 0;
        return bytes;
    };
    const std::size_t strong_counters = round_up(sizeof(StrongCounters), padded_line_bytes);
    const LockTableBudget budget(settings_);
    const std::size_t grown = locks_.table.grown_bytes();
    return {
        .lock = budget.lock_bytes,
        .proclock = budget.proclock_bytes,
        .backend_slot = bytes_of("backend_slots") / backends,
        .backend_fastpath = (bytes_of("fast_path") - strong_counters) / backends,
        .backend_lock_table = (bytes_of("lock_table") + grown) / backends,
        .grown = grown,
    };
}

std::uint64_t Cluster::transactions_ended(std::uint32_t group) const {
    std::uint64_t ended = 0;
    for (Slot slot = 0; slot < population_.backends; ++slot) {
        if (!population_.pooled && snapshot(slots_[slot].group) != group) continue;
        ended += snapshot(counters(slot, group).commits);
        for (const std::uint64_t failed : snapshot(counters(slot, group).failures))
            ended += failed;
    }
    return ended;
}

Duration Cluster::measured_time() const {
    const Timetable times = timetable();
    Instant from = times.measure_from;
    Instant until = std::min(times.measure_until, stopped_at() == never ? now() : stopped_at());
    if (settings_.transactions != 0) {
        // Whole transactions are counted, so the time is theirs: none that straddles the end of
        // warm-up is in either.
        from = never;
        until = {};
        for (const BackendSlot& slot : slots_) {
            if (const Instant first = snapshot(slot.counted_from); first != Instant{}) {
                from = std::min(from, first);
                until = std::max(until, snapshot(slot.counted_until));
            }
        }
    }
    return Instant{} < from && from < until ? until - from : Duration::zero();
}

std::vector<BackendStatus> Cluster::backend_status() const {
    std::vector<BackendStatus> rows;
    for (Slot slot = 0; slot < population_.backends; ++slot) {
        const WaitEvent event = snapshot(wait_slots_[slot].event);
        BackendStatus row{
            .slot = slot,
            .pid = snapshot(slots_[slot].pid),
            .state = std::min(snapshot(slots_[slot].state), BackendState::stopped),
            .wait_event =
                static_cast<std::size_t>(event) < wait_event_names.size() ? event : WaitEvent::none,
            .group = std::min(snapshot(slots_[slot].group), population_.groups - 1),
        };
        if (row.state == BackendState::idle && row.wait_event == WaitEvent::none)
            row.wait_event = "Client:ClientRead"_wait;
        for (const TransactionCounters& counters : group_counters_[slot])
            row.commits += snapshot(counters.commits);
        rows.push_back(row);
    }
    return rows;
}

}
