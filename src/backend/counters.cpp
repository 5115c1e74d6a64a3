#include "pgcontend/backend/counters.hpp"

#include <algorithm>

namespace pgcontend {

namespace {

void add(LockCounters& sum, const LockCounters& other) {
    sum.requests += other.requests;
    sum.local_hits += other.local_hits;
    sum.fastpath_hits += other.fastpath_hits;
    sum.fastpath_overflows += other.fastpath_overflows;
    sum.fastpath_diverted += other.fastpath_diverted;
    sum.fastpath_transfers += other.fastpath_transfers;
    sum.deadlock_checks += other.deadlock_checks;
    sum.queue_reorders += other.queue_reorders;
    sum.peak_held = std::max(sum.peak_held, other.peak_held);
    if (other.peak_fill.share > sum.peak_fill.share) sum.peak_fill = other.peak_fill;
}

void add(HeapCounters& sum, const HeapCounters& other) {
    sum.blocks += other.blocks;
    sum.pool_hits += other.pool_hits;
    sum.resizes += other.resizes;
    sum.kept_bytes = std::max(sum.kept_bytes, other.kept_bytes);
}

void add(FileCounters& sum, const FileCounters& other) {
    sum.seeks += other.seeks;
    sum.opens += other.opens;
}

void add(BufferCounters& sum, const BufferCounters& other) {
    sum.hits += other.hits;
    sum.reads += other.reads;
    sum.writes += other.writes;
    sum.evictions += other.evictions;
    sum.wasted_evictions += other.wasted_evictions;
    sum.peak_pins = std::max(sum.peak_pins, other.peak_pins);
    sum.pin_overflows += other.pin_overflows;
    sum.pin_bytes = std::max(sum.pin_bytes, other.pin_bytes);
    sum.leak_check_time = wrapping_sum(sum.leak_check_time, other.leak_check_time);
}

void add_each(std::vector<PartitionCounters>& sums, const std::vector<PartitionCounters>& others) {
    for (std::size_t partition = 0; partition < sums.size(); ++partition) {
        sums[partition].acquisitions += others[partition].acquisitions;
        sums[partition].waits += others[partition].waits;
    }
}

}

TransactionCounters& TransactionCounters::operator+=(const TransactionCounters& other) {
    commits += other.commits;
    for (std::size_t failure = 0; failure < failures.size(); ++failure)
        failures[failure] += other.failures[failure];
    relation_locks += other.relation_locks;
    fastpath_locks += other.fastpath_locks;
    buffer_accesses += other.buffer_accesses;
    latency += other.latency;
    return *this;
}

KernelCounters& KernelCounters::operator+=(const KernelCounters& other) {
    elapsed = wrapping_sum(elapsed, other.elapsed);
    transactions += other.transactions;
    page_faults += other.page_faults;
    for (std::size_t event = 0; event < waits.size(); ++event)
        waits[event] += other.waits[event];
    add(locks, other.locks);
    add(buffers, other.buffers);
    xact += other.xact;
    add(heap, other.heap);
    add(files, other.files);
    return *this;
}

void Totals::add(const LWLockSite& site) {
    auto sum = std::ranges::find_if(lwlock_sites, [&](const LWLockSite& other) {
        return other.place == site.place && other.event == site.event;
    });
    if (sum == lwlock_sites.end())
        sum = lwlock_sites.insert(sum, {site.place, site.event, {}, {}, {}});
    sum->holds += site.holds;
    sum->blocking_holds += site.blocking_holds;
    sum->waits += site.waits;
}

Totals& Totals::operator+=(const Totals& other) {
    measured += other.measured;
    for (std::size_t group = 0; group < groups.size(); ++group)
        groups[group] += other.groups[group];
    kernel += other.kernel;
    add_each(lock_partitions, other.lock_partitions);
    add_each(buffer_partitions, other.buffer_partitions);
    for (const LWLockSite& site : other.lwlock_sites)
        add(site);
    return *this;
}

}
