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

}
