#include "pgcontend/shmem/partition_locks.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

PartitionLocks::PartitionLocks(Layout& layout, std::string_view name, std::string_view what,
                               std::uint32_t partitions, std::uint32_t backends, WaitEvent event)
    : partitions_(partitions), backends_(backends), event_(event),
      partition_locks_(layout.take<PaddedLWLock>(name, partitions, {what})),
      counters_(layout.take_rows<PartitionCounters>("counters", backends, partitions)) {}

void PartitionLocks::reset_counters(Slot slot) const {
    std::ranges::fill(counters_[slot], PartitionCounters{});
}

std::vector<PartitionCounters> PartitionLocks::totals() const {
    std::vector<PartitionCounters> totals(size());
    for (Slot slot = 0; slot < backends_; ++slot) {
        for (std::uint32_t partition = 0; partition < size(); ++partition) {
            const PartitionCounters counters = snapshot(counters_[slot][partition]);
            totals[partition].acquisitions += counters.acquisitions;
            totals[partition].waits += counters.waits;
        }
    }
    return totals;
}

bool PartitionLocks::are_idle() const {
    return std::ranges::all_of(partition_locks_, &LWLock::is_idle);
}

}
