#pragma once

#include "pgcontend/backend/counters.hpp"
#include "pgcontend/backend/pooler.hpp"
#include "pgcontend/backend/population.hpp"
#include "pgcontend/backend/status.hpp"
#include "pgcontend/buffer/buffer_pool.hpp"
#include "pgcontend/lock/shared_locks.hpp"
#include "pgcontend/xact/shared_xact.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// This layer's part of a backend's slot. Its backend writes it, and onlookers read it.
struct alignas(cache_line_bytes) BackendSlot {
    std::int32_t pid;
    BackendState state;
    std::uint32_t group;
    // From when it was free for its first measured transaction to the end of its last.
    Instant counted_from;
    Instant counted_until;
    KernelCounters kernel;
};

// Everything that backends share: one process's view of the segment.
class Cluster {
public:
    static std::vector<Region> plan(const Settings& settings, const Population& population);
    static std::size_t bytes(const Settings& settings, const Population& population);
    // The last of those bytes, which need no memory until the lock table grows into them.
    static std::size_t tail_bytes(const Settings& settings, const Population& population);

    // Touches nothing, so `memory` may be read-only. It is page-aligned, and all zero at first.
    Cluster(const Settings& settings, const Population& population, std::span<std::byte> memory);
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;

    // For the postmaster, in this order. Backends may be created after prewarm().
    void initialize();
    void prewarm(const Workload& workload);
    void set_pid(Slot slot, std::int32_t pid) { slots_[slot].pid = pid; }
    std::uint32_t backends_ready() const { return control_->ready.peek(); }
    void start(const Workload& workload) { start(workload, settings_.warmup); }
    // With `until_told`, warm-up lasts until end_warmup(), and no group may have a start time.
    static constexpr Duration until_told = Duration::max();
    void start(const Workload& workload, Duration warmup);
    void end_warmup() { control_->measure_from.store(now(), relaxed); }
    // Discards the transactions counted so far. Only while no backend is running, as in the model.
    void resume_warmup();
    // Until stop() is due. Nothing if the settings give no time.
    std::optional<Duration> time_left() const;
    // Backends abort what they are doing and return. Takes no LWLock: a dead one may hold any.
    void stop();

    // For onlookers.
    const std::vector<Region>& regions() const { return layout_.regions(); }
    Totals totals() const;
    std::uint64_t transactions_ended(std::uint32_t group) const;
    Timetable timetable() const;
    Instant stopped_at() const; // Never, while it runs.
    std::vector<BackendStatus> backend_status() const;
    std::vector<LockStatus> lock_status() const { return locks_.status(); }
    std::vector<BufferStatus> buffer_status() const { return buffers_.status(); }
    LockTableFill lock_table_fill() const { return locks_.table.fill(); }
    // Once the backends have gone: nothing is left locked or pinned.
    bool is_idle() const { return locks_.is_idle() && buffers_.is_idle() && xact_.is_idle(); }

    // For backends.
    const Settings& settings() const { return settings_; }
    const Population& population() const { return population_; }
    std::span<WaitSlot> wait_slots() const { return wait_slots_; }
    BackendSlot& slot(Slot slot) const { return slots_[slot]; }
    TransactionCounters& counters(Slot slot, std::uint32_t group) const {
        return group_counters_[slot][population_.pooled ? group : 0];
    }
    std::span<LWLockSite> lwlock_sites(Slot slot) const { return lwlock_sites_[slot]; }
    SharedLocks& locks() { return locks_; }
    BufferPool& buffers() { return buffers_; }
    SharedXact& xact() { return xact_; }
    Pooler& pooler() { return pooler_; }
    // Reports the backend ready, and waits for start(). False if stop() comes first.
    bool await_start(Waiter& waiter);
    // Reports that the backend has no more to do. It stays connected until the run is over.
    void await_end(Waiter& waiter);

private:
    struct Control {
        Atomic<std::uint32_t> ready;
        Atomic<std::uint32_t> finished;
        Atomic<Instant> start; // Instants are zero until they happen.
        Atomic<Instant> measure_from;
        Atomic<Instant> stop;
    };

    Duration measured_time() const;
    LockMemory lock_memory() const;
    void add_lwlock_sites(Totals& totals) const;

    Settings settings_;
    Population population_;
    Layout layout_;
    Control* control_;
    std::span<WaitSlot> wait_slots_;
    std::span<BackendSlot> slots_;
    Rows<TransactionCounters> group_counters_; // A pooled backend serves every group.
    Pooler pooler_;
    SharedLocks locks_;
    BufferPool buffers_;
    SharedXact xact_;
    Rows<LWLockSite> lwlock_sites_; // Last, so that a profile moves nothing else.
};

}
