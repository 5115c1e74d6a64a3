#pragma once

#include "pgcontend/lwlock/lwlock.hpp"
#include "pgcontend/shmem/hash.hpp"
#include "pgcontend/shmem/layout.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The LWLocks of a partitioned table, and each backend's count of its traffic on them.
class PartitionLocks {
public:
    PartitionLocks(Layout& layout, std::string_view name, std::string_view what,
                   std::uint32_t partitions, std::uint32_t backends, WaitEvent event);

    std::uint32_t size() const { return partitions_.divisor(); }
    std::uint32_t partition_of(std::uint32_t hash) const { return hash % partitions_; }

    void acquire(Waiter& waiter, std::uint32_t partition, LWLockMode mode,
                 CallSite site = CallSite::current()) const {
        PartitionCounters& counters = counters_[waiter.slot()][partition];
        ++counters.acquisitions;
        const WaitCount slept = partition_locks_[partition].acquire(waiter, mode, event_, site);
        if (slept.count == 0) [[likely]]
            return;
        counters.waits += {1, slept.time};
    }
    void release(Waiter& waiter, std::uint32_t partition, LWLockMode mode) const {
        partition_locks_[partition].release(waiter, mode);
    }
    LWLockGuard hold(Waiter& waiter, std::uint32_t partition, LWLockMode mode,
                     CallSite site = CallSite::current()) const {
        acquire(waiter, partition, mode, site);
        return LWLockGuard::adopt(partition_locks_[partition], waiter, mode);
    }

    void reset_counters(Slot slot) const;
    // For monitoring: by partition, over all backends.
    std::vector<PartitionCounters> totals() const;
    bool are_idle() const;

private:
    Modulus partitions_;
    std::uint32_t backends_;
    WaitEvent event_;
    std::span<PaddedLWLock> partition_locks_;
    Rows<PartitionCounters> counters_;
};

}
